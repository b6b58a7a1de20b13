/* The class behind Tracy's zones, which some engines use directly. */
#ifndef PROF_TRACY_SCOPED_HPP
#define PROF_TRACY_SCOPED_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#include "../prof_tracy.h"

#ifdef TRACY_ENABLE

#include <stdarg.h>
#include <stdio.h>

namespace tracy
{

struct SourceLocationData {
    const char *name, *function, *file;
    uint32_t line, color;
};

/* Builds with and without PROF_DISABLE may be linked together. */
#ifdef PROF_DISABLE
inline namespace prof_disabled
#else
inline namespace prof_enabled
#endif
{

class ScopedZone
{
  public:
    struct Token {
        uint64_t value;
    };

    explicit ScopedZone(Token token) : token_(token.value)
    {
    }

    ScopedZone(const SourceLocationData *location, int32_t /* depth */ = -1, bool active = true)
        : token_(active ? begin(location->name ? location->name : location->function, SIZE_MAX) : 0)
    {
    }

    /* As Tracy had it before 0.12, and as it has it now, without a colour and with one. */
    ScopedZone(uint32_t, const char *, size_t, const char *function, size_t function_size,
               const char *name, size_t name_size, bool active = true)
        : token_(!active ? 0
                 : name  ? begin(name, name_size)
                         : begin(function, function_size))
    {
    }

    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, int32_t,
               bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, active)
    {
    }

    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, uint32_t, int32_t = -1,
               bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, active)
    {
    }

    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;

    ~ScopedZone()
    {
        PROF_TRACY_CALL_(prof_zone_end, token_);
    }

    bool IsActive() const
    {
        return token_ != 0;
    }

    void Text(const char *text, size_t size)
    {
        PROF_TRACY_CALL_(prof_zone_text, token_, text, size);
    }

    void Name(const char *text, size_t size)
    {
        PROF_TRACY_CALL_(prof_zone_name, token_, text, size);
    }

    void Value(uint64_t value)
    {
        prof_tracy_value_(token_, value);
    }

    void Color(uint32_t)
    {
    }

    __attribute__((format(printf, 2, 3))) void TextFmt(const char *format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        print(&ScopedZone::Text, format, arguments);
        va_end(arguments);
    }

    __attribute__((format(printf, 2, 3))) void NameFmt(const char *format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        print(&ScopedZone::Name, format, arguments);
        va_end(arguments);
    }

  private:
    static uint64_t begin(const char *name, size_t size)
    {
        return PROF_TRACY_BEGIN_OF_(PROF_TRACY_LOOKUP_(name, size));
    }

    __attribute__((format(printf, 3, 0))) void print(void (ScopedZone::*use)(const char *, size_t),
                                                     const char *format, va_list arguments)
    {
        char text[512];
        if (token_ && vsnprintf(text, sizeof text, format, arguments) >= 0)
            (this->*use)(text, sizeof text);
    }

    uint64_t token_;
};

} // namespace prof_enabled or prof_disabled
} // namespace tracy

#endif

#endif
