/* Builds and prints the JSON that commands give. Each json_add_ function adds to an object under
 * `key`, or to an array when `key` is NULL. All of them give up when memory runs out. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdio.h>

/* An empty object that belongs to no other. */
cJSON *json_new(void);

/* These return the new, empty child. */
cJSON *json_add_object(cJSON *parent, const char *key);
cJSON *json_add_array(cJSON *parent, const char *key);

/* What is absent becomes null: a NULL string, or a number that is not finite. */
void json_add_string(cJSON *parent, const char *key, const char *value);
void json_add_number(cJSON *parent, const char *key, double value);
void json_add_bool(cJSON *parent, const char *key, bool value);

/* Prints it, indented and with a line end, and frees it. Whatever a terminal would act on is
 * written as an escape, which a JSON reader turns back. */
void json_print(cJSON *root, FILE *out);

/* The same on one line, for a stream of objects. */
void json_print_line(cJSON *root, FILE *out);
