/* Short texts for the screen. */
#pragma once

struct label {
    char text[48];
};

__attribute__((format(printf, 1, 2))) struct label label_format(const char *format, ...);
