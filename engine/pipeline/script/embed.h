// The runtimes are part of the program, so an installed firnfs needs no other file.
#pragma once

#include "runtimes.h"

#define EMBED(name, file)                                                                                              \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ": .incbin \"" RUNTIME_DIRECTORY      \
            "/" file "\"\n.byte 0\n.popsection");                                                                      \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses) */
