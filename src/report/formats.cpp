#include "report/anatomy.h"
#include "report/report.h"

namespace wheelgate {

std::span<const Format> report_formats() {
  static constexpr Format formats[] = {
      {"text", render_text},
      {"json", render_json},
      {"sarif", render_sarif},
      {"junit", render_junit},
      {"github", render_github},
      {"markdown", render_markdown},
      {"html", render_html, anatomy_queries},
  };
  return formats;
}

}  // namespace wheelgate
