/* Short texts for the screen. The absolute path collects their cost in one row, whoever calls;
 * the viewer's call tree still tells the callers apart. */
#include "examples/game/label.h"

#include <prof.h>
#include <stdarg.h>

struct label label_format(const char *format, ...)
{
    PROF_SCOPE("/Library/String");
    struct label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}
