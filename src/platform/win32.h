#pragma once

// What the Windows implementations of host.h share. The program's manifest makes UTF-8 its code page, so that its
// arguments, its variables and the standard library's file names are UTF-8 as on other hosts.

#include <cerrno>
#include <filesystem>

#include <windows.h>

#include "platform/common.h"

namespace wheelgate {

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

// The value of errno that stands for the last failure of a Windows function.
int last_error();
// Null on failure. Other programs may go on reading, writing and deleting the file, as they may on other hosts.
OwnedHandle open_handle(const std::filesystem::path& path, DWORD access, DWORD disposition, DWORD flags = 0);
// Makes a file with a new name in `folder`, and puts its path in `path`. Null on failure.
OwnedHandle create_temporary(const std::filesystem::path& folder, DWORD flags, std::filesystem::path& path);
// Returns errno, or 0.
int write_all(HANDLE file, std::string_view content);

}  // namespace wheelgate
