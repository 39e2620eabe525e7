// The parts of a file compress very differently: a string table to a tenth, compressed GPU code hardly at all. To learn
// what each takes, nothing has to be compressed again. A decoder asks for input only once it has used up what it has.
// So it is fed in small pieces and read in small pieces, and each request ties a place in the input to one in the
// output.

#include "archive/meter.h"

#include <algorithm>

#include "archive/bzip2.h"

namespace wheelgate {
namespace {

class Meter {
 public:
  Meter(Codec codec, Reader compressed, uint64_t expected_size, PackingCurve& curve)
      : curve_(curve),
        step_(std::clamp<uint64_t>(expected_size / 1024, smallest_step, largest_step)),
        input_(chunks_of(std::move(compressed), expected_size)),
        decoder_(decompress(codec, [this](std::span<char> buffer) { return feed(buffer); })) {}

  size_t read(std::span<char> buffer) {
    size_t filled = 0;
    while (filled < buffer.size() && !is_finished_) {
      const size_t count = decoder_(buffer.subspan(filled, std::min(step_, buffer.size() - filled)));
      filled += count;
      unpacked_ += count;
      is_finished_ = count == 0;
    }
    if (is_finished_) curve_.finish(unpacked_, packed_);
    return filled;
  }

 private:
  // The inflater needs a whole block header in one piece.
  static constexpr size_t smallest_step = 512;
  static constexpr size_t largest_step = 4096;

  size_t feed(std::span<char> buffer) {
    curve_.mark(unpacked_, packed_);
    if (unread_.empty()) unread_ = input_();
    const size_t count = unread_.copy(buffer.data(), std::min(step_, buffer.size()));
    unread_.remove_prefix(count);
    packed_ += count;
    return count;
  }

  PackingCurve& curve_;
  size_t step_;
  uint64_t packed_ = 0;
  uint64_t unpacked_ = 0;
  bool is_finished_ = false;
  Chunks input_;
  std::string_view unread_;
  Reader decoder_;  // last, as some decoders start to read when they are made
};

}  // namespace

Reader decompress_and_measure(Codec codec, Reader compressed, uint64_t expected_size, PackingCurve* curve) {
  if (curve == nullptr) return decompress(codec, std::move(compressed));
  // bzip2's decoder reads several blocks ahead, so it has to say where each one ends.
  if (codec == Codec::bzip2) {
    return bzip2_reader(std::move(compressed), [curve, unpacked = uint64_t{0}, bits = uint64_t{0}](
                                                   uint64_t size, uint64_t packed_bits) mutable {
      curve->mark(unpacked += size, (bits += packed_bits) / 8);
    });
  }
  return [meter = std::make_unique<Meter>(codec, std::move(compressed), expected_size, *curve)](
             std::span<char> buffer) { return meter->read(buffer); };
}

}  // namespace wheelgate
