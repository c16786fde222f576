// Sets aside the macros of <windows.h> and its like that take ordinary names. restore_macros.inc ends this.
#ifndef __cpp_concepts
#error "rafter needs C++20: compile with -std=c++20"
#endif
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("near")
#pragma push_macro("far")
#pragma push_macro("small")
#undef min
#undef max
#undef near
#undef far
#undef small
