/* One module's functions, by address. For the sampler's thread. */
#pragma once

#include "libprof/base/symbol.h"
#include "libprof/sample/elfutils.h"
#include "protocol/containers/array.h"

/* Whose code a module is. */
enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_SYSTEM,  /* the C library's, or the kernel's */
    ORIGIN_LIBRARY, /* ours, unless it is linked into the program */
    ORIGIN_PRELOAD, /* ours, for `profview run` */
};

struct function {
    uint64_t start;
    uint32_t size;
    int32_t number;            /* in its module's symbol table; 0 if it has none */
    const struct symbol *name; /* NULL until it is first asked for */
    enum origin origin : 8;
    enum {
        OUTERMOST_UNKNOWN,
        OUTERMOST_NO,
        OUTERMOST_YES
    } outermost : 8;
};

struct function_table {
    Dwfl_Module *handle;
    const char *file; /* libdw's name for the module, without the folder */
    uint64_t bias;
    enum origin origin;
    ARRAY(struct function) functions; /* sorted; the first stands for code that no entry covers */
};

/* Fills a zeroed table, as far as there is room. */
void function_table_read(struct function_table *table, Dwfl_Module *handle);

/* For an address in the module. The function has its name. NULL if the table is empty. */
struct function *function_table_find(struct function_table *table, uint64_t address);

void function_table_free(struct function_table *table);

/* Forgets the tables that a fork child has not inherited. */
void function_tables_after_fork(void);
