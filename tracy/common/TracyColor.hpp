/* The names of X11's and the web's colours, which Tracy has. libprof shows no colour, so their
 * values only tell them apart. */
#ifndef PROF_TRACY_COLOR_HPP
#define PROF_TRACY_COLOR_HPP

#ifndef PROF_OWN_BUILD_
#pragma GCC system_header
#endif

#define PROF_SHADES_(name) name, name##1, name##2, name##3, name##4
#define PROF_TEN_(name) \
    name##0, name##1, name##2, name##3, name##4, name##5, name##6, name##7, name##8, name##9
#define PROF_PERCENTS_(name)                                                            \
    PROF_TEN_(name), PROF_TEN_(name##1), PROF_TEN_(name##2), PROF_TEN_(name##3),        \
        PROF_TEN_(name##4), PROF_TEN_(name##5), PROF_TEN_(name##6), PROF_TEN_(name##7), \
        PROF_TEN_(name##8), PROF_TEN_(name##9), name##100

namespace tracy
{

struct Color {
    /* clang-format off */
    enum ColorType {
        AliceBlue, Aqua, Beige, Black, BlanchedAlmond, BlueViolet, CornflowerBlue, Crimson,
        DarkBlue, DarkCyan, DarkGray, DarkGreen, DarkGrey, DarkKhaki, DarkMagenta, DarkRed,
        DarkSalmon, DarkSlateBlue, DarkSlateGrey, DarkTurquoise, DarkViolet, DimGray, DimGrey,
        FloralWhite, ForestGreen, Fuchsia, Gainsboro, GhostWhite, Gray, GreenYellow, Grey, Indigo,
        Lavender, LawnGreen, LightCoral, LightGoldenrodYellow, LightGray, LightGreen, LightGrey,
        LightSeaGreen, LightSlateBlue, LightSlateGray, LightSlateGrey, Lime, LimeGreen, Linen,
        MediumAquamarine, MediumBlue, MediumSeaGreen, MediumSlateBlue, MediumSpringGreen,
        MediumTurquoise, MediumVioletRed, MidnightBlue, MintCream, Moccasin, Navy, NavyBlue,
        OldLace, Olive, PaleGoldenrod, PapayaWhip, Peru, PowderBlue, RebeccaPurple, SaddleBrown,
        SandyBrown, Silver, SlateGrey, Teal, Violet, WebGray, WebGreen, WebGrey, WebMaroon,
        WebPurple, White, WhiteSmoke, X11Gray, X11Green, X11Grey, X11Maroon, X11Purple,
        YellowGreen,

        PROF_PERCENTS_(Gray), PROF_PERCENTS_(Grey),

        PROF_SHADES_(AntiqueWhite), PROF_SHADES_(Aquamarine), PROF_SHADES_(Azure),
        PROF_SHADES_(Bisque), PROF_SHADES_(Blue), PROF_SHADES_(Brown), PROF_SHADES_(Burlywood),
        PROF_SHADES_(CadetBlue), PROF_SHADES_(Chartreuse), PROF_SHADES_(Chocolate),
        PROF_SHADES_(Coral), PROF_SHADES_(Cornsilk), PROF_SHADES_(Cyan),
        PROF_SHADES_(DarkGoldenrod), PROF_SHADES_(DarkOliveGreen), PROF_SHADES_(DarkOrange),
        PROF_SHADES_(DarkOrchid), PROF_SHADES_(DarkSeaGreen), PROF_SHADES_(DarkSlateGray),
        PROF_SHADES_(DeepPink), PROF_SHADES_(DeepSkyBlue), PROF_SHADES_(DodgerBlue),
        PROF_SHADES_(Firebrick), PROF_SHADES_(Gold), PROF_SHADES_(Goldenrod), PROF_SHADES_(Green),
        PROF_SHADES_(Honeydew), PROF_SHADES_(HotPink), PROF_SHADES_(IndianRed),
        PROF_SHADES_(Ivory), PROF_SHADES_(Khaki), PROF_SHADES_(LavenderBlush),
        PROF_SHADES_(LemonChiffon), PROF_SHADES_(LightBlue), PROF_SHADES_(LightCyan),
        PROF_SHADES_(LightGoldenrod), PROF_SHADES_(LightPink), PROF_SHADES_(LightSalmon),
        PROF_SHADES_(LightSkyBlue), PROF_SHADES_(LightSteelBlue), PROF_SHADES_(LightYellow),
        PROF_SHADES_(Magenta), PROF_SHADES_(Maroon), PROF_SHADES_(MediumOrchid),
        PROF_SHADES_(MediumPurple), PROF_SHADES_(MistyRose), PROF_SHADES_(NavajoWhite),
        PROF_SHADES_(OliveDrab), PROF_SHADES_(Orange), PROF_SHADES_(OrangeRed),
        PROF_SHADES_(Orchid), PROF_SHADES_(PaleGreen), PROF_SHADES_(PaleTurquoise),
        PROF_SHADES_(PaleVioletRed), PROF_SHADES_(PeachPuff), PROF_SHADES_(Pink),
        PROF_SHADES_(Plum), PROF_SHADES_(Purple), PROF_SHADES_(Red), PROF_SHADES_(RosyBrown),
        PROF_SHADES_(RoyalBlue), PROF_SHADES_(Salmon), PROF_SHADES_(SeaGreen),
        PROF_SHADES_(Seashell), PROF_SHADES_(Sienna), PROF_SHADES_(SkyBlue),
        PROF_SHADES_(SlateBlue), PROF_SHADES_(SlateGray), PROF_SHADES_(Snow),
        PROF_SHADES_(SpringGreen), PROF_SHADES_(SteelBlue), PROF_SHADES_(Tan),
        PROF_SHADES_(Thistle), PROF_SHADES_(Tomato), PROF_SHADES_(Turquoise),
        PROF_SHADES_(VioletRed), PROF_SHADES_(Wheat), PROF_SHADES_(Yellow),
    };
    /* clang-format on */
};

} // namespace tracy

#endif
