// Takes the place of ICU's 33 MB of tables. libcurl needs libpsl, which needs ICU only for host names that are not
// ASCII, and those it cannot resolve. ICU reports missing data as an error to its caller.

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED
#endif

extern "C" {
alignas(16) extern EXPORTED const char ICU_DATA[256] = {};
}
