// The protections that a binary was built with. `hardening` takes only what every scan reads, so that `diff` and
// snapshots can afford it.

#include <algorithm>

#include "analysis/roles.h"
#include "facts/binaries.h"

namespace wheelgate {
namespace {

auto protections_into(const Binary& binary, Sink& sink) {
  return [&](const char* name, bool is_on) {
    sink.add({.text = name,
              .attributes = {{"state", is_on ? "on" : "off"}, {"machine", std::string(to_string(binary.machine))}},
              .detail = is_on ? "is on" : "is off"});
  };
}

// The C library itself defines the function.
bool uses_stack_protector(const Binary& binary) {
  const auto is_check = [](const Symbol& symbol) { return symbol.name.starts_with("__stack_chk_"); };
  return std::ranges::any_of(binary.imports, is_check) || std::ranges::any_of(binary.exports, is_check);
}

void hardening(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (!is_loadable(binary) || binary.wasm() != nullptr) return;
  const auto add = protections_into(binary, sink);
  const bool is_program = binary.kind == BinaryKind::executable;
  const Protections& has = binary.protections;
  if (const PeDetails* pe = binary.pe()) {
    add("aslr", has.random_address);
    if (is_program && binary.bits == 64) add("high-entropy-aslr", has.random_address && has.high_entropy_address);
    add("nx", has.no_execute);
    if (!pe->is_managed) add("cfg", has.control_flow_guard);
    add("authenticode", pe->authenticode.state != Authenticode::State::absent);
    return;
  }
  const ElfDetails* elf = binary.elf();
  if (elf != nullptr) add("relro", has.relro);
  // A static program binds nothing, and does not show which functions of the C library it calls.
  const bool is_static = is_program && binary.libraries.empty();
  if (elf != nullptr && !is_static) add("bind-now", has.bind_now);
  if (!is_static) add("stack-protector", uses_stack_protector(binary));
  if (is_program) add("pie", has.random_address);
  add("nx", elf != nullptr ? elf->stack == ElfDetails::Stack::not_executable : has.no_execute);
}

void load_config(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (!is_loadable(binary) || binary.pe() == nullptr || binary.pe()->is_managed) return;
  const auto add = protections_into(binary, sink);
  const LoadConfig& config = binary.pe()->load_config;
  add("cfg", binary.protections.control_flow_guard && config.has_cfg_checks);
  add("stack-protector", config.has_stack_cookie || uses_stack_protector(binary));
  if (binary.machine == Machine::i686) add("safe-seh", config.has_safe_seh);
  if (binary.machine == Machine::x86_64) add("eh-continuation", config.has_eh_continuations);
}

void authenticode(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.pe() == nullptr) return;
  constexpr std::array states{"absent", "valid", "broken", "unchecked"};
  const Authenticode& signature = binary.pe()->authenticode;
  sink.add({.text = states.at(static_cast<size_t>(signature.state)),
            .attributes = {{"digest", signature.algorithm}, {"signer", signature.signer}},
            .detail = signature.fault});
}

bool is_for_users(const Context& context, const Member& member) { return !is_exempt(context, member); }

const RegisterFacts hardening_facts{
    {.name = "hardening",
     .summary = "Each protection that a program or library could have, with the `state` on or off, as its headers and "
                "imports show. ELF: relro, bind-now, stack-protector, pie and nx. Mach-O: the last three. PE: aslr, "
                "high-entropy-aslr, nx, cfg and authenticode, which is on for any signature. Test data, launchers "
                "and sysroots are left out.",
     .attributes = {"state", "machine"},
     .concerns = is_for_users,
     .of_binary = hardening},
    {.name = "load-config",
     .summary = "Like `hardening`, from the load configuration of a native PE file: cfg, which here also takes "
                "instrumented code and a table of call targets; stack-protector; safe-seh, for i686; and "
                "eh-continuation, for x86_64.",
     .attributes = {"state", "machine"},
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.pe_records.load_config = true; },
     .concerns = is_for_users,
     .of_binary = load_config},
    {.name = "authenticode",
     .summary = "For each PE file but test data and launchers, whether its signature is absent, valid or broken, or "
                "unchecked if an algorithm or the certificate cannot be read. Valid means that the file's `digest`, "
                "such as sha256, was signed with the key of the certificate whose subject is `signer`. Whether to "
                "trust that certificate is not judged, and anyone can make one with any subject.",
     .attributes = {"digest", "signer"},
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.pe_records.authenticode = true; },
     .concerns = is_for_users,
     .of_binary = authenticode},
};

}  // namespace
}  // namespace wheelgate
