// The process itself, its threads and modules, and other programs.

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "platform/win32.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// Windows would look in the working folder first, which may be an unpacked package.
fs::path find_on_path(const std::string& program) {
  for (const std::string& folder : split_path_list(setting("PATH"))) {
    for (const char* suffix : {".exe", ".bat", ".cmd"}) {
      fs::path path = fs::path(folder) / (program + suffix);
      if (std::error_code ignored; path.is_absolute() && fs::is_regular_file(path, ignored))
        return path.make_preferred();
    }
  }
  return {};
}

// Each NAME=VALUE is followed by a null character, and the last by two.
std::string environment_with(const std::vector<std::string>& settings) {
  std::string block;
  for (const std::string& entry : settings) block += entry + '\0';
  char* const inherited = GetEnvironmentStringsA();
  for (const char* entry = inherited; *entry != '\0'; entry += std::string_view(entry).size() + 1) {
    const auto replaces = [&](const std::string& other) {
      return _strnicmp(entry, other.c_str(), other.find('=') + 1) == 0;
    };
    if (std::ranges::none_of(settings, replaces)) block.append(entry).push_back('\0');
  }
  FreeEnvironmentStringsA(inherited);
  return block;
}

}  // namespace

void prepare_process(int crash_status) {
  static const int status = crash_status;
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* /*fault*/) -> LONG { end_after_crash(status); });
  std::signal(SIGABRT, [](int /*number*/) { end_after_crash(status); });
  // No DLL is ever taken from the working folder.
  SetDllDirectoryW(L"");
}

unsigned usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

Thread::Thread(std::function<void()> work) : work_(std::move(work)) {
  const auto start = [](void* thread) noexcept -> DWORD {
    static_cast<Thread*>(thread)->work_();
    return 0;
  };
  HANDLE thread = CreateThread(nullptr, thread_stack_size, start, this, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (thread == nullptr) fail_with_code(last_error(), "cannot start a thread");
  handle_.reset(thread, CloseHandle);
}

Thread::~Thread() { WaitForSingleObject(handle_.get(), INFINITE); }

void* module_function(const std::string& module, const char* function) {
  std::wstring program(32768, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), static_cast<DWORD>(program.size())));
  const fs::path path = fs::path(program).replace_filename(module + ".dll");
  HMODULE handle = LoadLibraryW(path.c_str());
  FARPROC address = handle != nullptr ? GetProcAddress(handle, function) : nullptr;
  if (address == nullptr) fail_to_load(path.generic_string() + ": " + std::generic_category().message(last_error()));
  return reinterpret_cast<void*>(address);
}

// The words are the program's own, and hold nothing that would need quoting, even for a batch file.
std::optional<std::string> output_of(std::vector<std::string> words, std::vector<std::string> settings) {
  const fs::path program = find_on_path(words.front());
  if (program.empty()) return std::nullopt;
  std::string command = '"' + program.string() + '"';
  for (const std::string& word : std::span(words).subspan(1)) command += ' ' + word;
  settings.emplace_back("NoDefaultCurrentDirectoryInExePath=1");
  std::string environment = environment_with(settings);

  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (CreatePipe(&reading, &writing, nullptr, 0) == 0) fail_with_code(last_error(), "cannot make a pipe");
  const OwnedHandle from_child(reading, CloseHandle);
  OwnedHandle to_parent(writing, CloseHandle);
  const OwnedHandle nothing = open_handle("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
  for (HANDLE handle : {writing, nothing.get()}) SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  STARTUPINFOA start{.cb = sizeof start,
                     .dwFlags = STARTF_USESTDHANDLES,
                     .hStdInput = nothing.get(),
                     .hStdOutput = writing,
                     .hStdError = nothing.get()};
  PROCESS_INFORMATION child{};
  if (CreateProcessA(nullptr, command.data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW, environment.data(), nullptr,
                     &start, &child) == 0)
    return std::nullopt;
  CloseHandle(child.hThread);
  const OwnedHandle process(child.hProcess, CloseHandle);
  to_parent.reset();

  std::string output;
  std::array<char, 4096> part{};
  for (DWORD count = 0; ReadFile(reading, part.data(), static_cast<DWORD>(part.size()), &count, nullptr) != 0;)
    output.append(part.data(), count);
  DWORD status = 1;
  WaitForSingleObject(process.get(), INFINITE);
  GetExitCodeProcess(process.get(), &status);
  return status == 0 ? std::optional(output) : std::nullopt;
}

std::optional<std::string> run_in_worker(const std::function<void(const MessageSink& send)>& work,
                                         const MessageSink& receive) {
  return run_without_worker(work, receive);
}

}  // namespace wheelgate
