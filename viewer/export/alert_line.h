/* An alert on one line: a sentence, or a JSON object. */
#pragma once

#include "viewer/model/alerts.h"

#include <stdio.h>

void alert_print(const struct alert *alert, FILE *out);
void alert_print_json(const struct alert *alert, FILE *out);
