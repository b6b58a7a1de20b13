/* The name that PROF_FUNCTION gives a C++ function. Safe in a signal handler. */
#pragma once

#include <stddef.h>

/* `signature` is the __PRETTY_FUNCTION__, by g++ or clang, of a lambda inside the function. Writes
 * the function's qualified name, without return type or parameters, and with any slash escaped. A
 * function that is itself a lambda is told from its siblings by the line. */
void signature_name(char *name, size_t size, const char *signature, unsigned line);

/* The same for the demangled name of a function's symbol, and with no slash escaped. */
void signature_of_symbol(char *name, size_t size, const char *demangled);
