// Rust's standard library takes its randomness from bcryptprimitives.dll, which Wine 8 lacks. For tests only.

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, (ULONG)count);
}
