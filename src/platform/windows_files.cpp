// Scratch files and input files.

#include <algorithm>
#include <atomic>

#include "platform/win32.h"

// It needs <windows.h> first.
#include <winioctl.h>

namespace wheelgate {
namespace {

// ReadFile and WriteFile count in 32 bits.
constexpr size_t largest_transfer = 1 << 30;

std::array<int64_t, 5> version_of(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION about{};
  FILE_BASIC_INFO times{};
  LARGE_INTEGER size{};
  GetFileInformationByHandle(file, &about);
  GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
  GetFileSizeEx(file, &size);
  return {about.dwVolumeSerialNumber, static_cast<int64_t>(uint64_t{about.nFileIndexHigh} << 32 | about.nFileIndexLow),
          size.QuadPart, times.ChangeTime.QuadPart, times.LastWriteTime.QuadPart};
}

bool seek(HANDLE file, uint64_t offset) {
  return SetFilePointerEx(file, {.QuadPart = static_cast<LONGLONG>(offset)}, nullptr, FILE_BEGIN) != 0;
}

// Returns errno, or 0.
int map_whole(HANDLE file, void*& view) {
  const OwnedHandle mapping(CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr), CloseHandle);
  view = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  return view != nullptr ? 0 : last_error();
}

// Unlocking pages that are not locked takes them out of the working set.
void release_view(void* view, uint64_t size) {
  if (view != nullptr) VirtualUnlock(view, size);
}

HANDLE duplicate(HANDLE file) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), file, GetCurrentProcess(), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
  return copy;
}

}  // namespace

int last_error() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_MOD_NOT_FOUND:
      return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
      return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
      return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
      return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
      return EPIPE;
    case ERROR_FILENAME_EXCED_RANGE:
      return ENAMETOOLONG;
    case ERROR_INVALID_HANDLE:
      return EBADF;
    default:
      return EIO;
  }
}

OwnedHandle open_handle(const std::filesystem::path& path, DWORD access, DWORD disposition, DWORD flags) {
  constexpr DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  HANDLE file = CreateFileW(path.c_str(), access, shared, nullptr, disposition, flags, nullptr);
  return {file != INVALID_HANDLE_VALUE ? file : nullptr, CloseHandle};
}

OwnedHandle create_temporary(const std::filesystem::path& folder, DWORD flags, std::filesystem::path& path) {
  static std::atomic<unsigned> serial;
  for (;;) {
    path = folder / (".wheelgate-" + std::to_string(GetCurrentProcessId()) + "-" + std::to_string(serial++) + ".tmp");
    OwnedHandle file = open_handle(path, GENERIC_READ | GENERIC_WRITE | DELETE, CREATE_NEW, flags);
    if (file || last_error() != EEXIST) return file;
  }
}

int write_all(HANDLE file, std::string_view content) {
  for (DWORD written = 0; !content.empty(); content.remove_prefix(written)) {
    const auto count = static_cast<DWORD>(std::min(content.size(), largest_transfer));
    if (WriteFile(file, content.data(), count, &written, nullptr) == 0) return last_error();
  }
  return 0;
}

std::string temporary_folder() { return setting("TMP", setting("TEMP", setting("USERPROFILE", "."))); }

ScratchFile::ScratchFile() {
  std::filesystem::path path;
  handle_ = create_temporary(scratch_folder(), FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, path).release();
  if (handle_ == nullptr) fail_on_scratch(last_error(), "create");
  // On a file system without holes this fails, and skipped bytes then take room.
  DWORD unused = 0;
  DeviceIoControl(handle_, FSCTL_SET_SPARSE, nullptr, 0, nullptr, 0, &unused, nullptr);
}

ScratchFile::~ScratchFile() {
  if (mapping_ != nullptr) UnmapViewOfFile(mapping_);
  CloseHandle(handle_);
}

void ScratchFile::append(std::string_view bytes) {
  if (const int code = seek(handle_, size_) ? write_all(handle_, bytes) : last_error()) fail_on_scratch(code, "write");
  size_ += bytes.size();
}

std::string_view ScratchFile::map() {
  if (mapping_ == nullptr && size_ > 0) {
    if (!seek(handle_, size_) || SetEndOfFile(handle_) == 0) fail_on_scratch(last_error(), "write");
    if (const int code = map_whole(handle_, mapping_)) fail_on_scratch(code, "map");
  }
  return {static_cast<const char*>(mapping_), size_};
}

void ScratchFile::release_pages() const { release_view(mapping_, size_); }

InputFile::InputFile(const std::string& path) : InputFile(open_handle(path, GENERIC_READ, OPEN_EXISTING).release()) {}

InputFile::InputFile(const ScratchFile& file) : InputFile(duplicate(file.handle_)) {}

InputFile::InputFile(HANDLE handle) : handle_(handle) {
  if (handle_ == nullptr) fail_with_code(last_error(), "cannot be opened");
  if (GetFileType(handle_) != FILE_TYPE_DISK) {
    CloseHandle(handle_);
    refuse_special_file();
  }
  version_ = version_of(handle_);
  size_ = version_[2];
}

InputFile::~InputFile() {
  if (mapping_ != nullptr) UnmapViewOfFile(mapping_);
  CloseHandle(handle_);
}

std::string_view InputFile::map() {
  if (const int code = mapping_ == nullptr && size_ > 0 ? map_whole(handle_, mapping_) : 0)
    fail_with_code(code, "cannot be mapped");
  return {static_cast<const char*>(mapping_), size_};
}

void InputFile::release_pages() const { release_view(mapping_, size_); }

void InputFile::read(uint64_t offset, std::span<char> buffer) const {
  for (DWORD count = 0; !buffer.empty(); offset += count, buffer = buffer.subspan(count)) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    const auto wanted = static_cast<DWORD>(std::min(buffer.size(), largest_transfer));
    if (ReadFile(handle_, buffer.data(), wanted, &count, &place) == 0 && GetLastError() != ERROR_HANDLE_EOF)
      fail_with_code(last_error(), "cannot be read");
    if (count == 0) throw Error(ErrorKind::io, "became shorter while it was being read");
  }
}

void InputFile::expect_unchanged(const std::string& path) const {
  const OwnedHandle file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING);
  if (!file || version_of(file.get()) != version_) throw Error(ErrorKind::io, "was changed while it was being read");
}

}  // namespace wheelgate
