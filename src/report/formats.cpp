#include "report/report.h"

namespace wheelgate {

std::span<const Format> report_formats() {
  static constexpr Format formats[] = {{"text", render_text}, {"json", render_json}};
  return formats;
}

}  // namespace wheelgate
