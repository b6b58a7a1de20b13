/* Draws the game into memory. The weather costs more on some maps, which the map tag reveals. */
#include "examples/game/render.h"

#include "examples/game/ai.h"
#include "examples/game/physics.h"
#include "examples/loop.h"

#include <inttypes.h>
#include <math.h>
#include <prof.h>
#include <string.h>

enum {
    WHITE = 255,
    LINE_HEIGHT = 10,
};

static uint8_t pixels[BOX_HEIGHT][BOX_WIDTH];

static void draw_ground(const struct map *map)
{
    PROF_SCOPE("Ground");
    memset(pixels, map->ground_shade, sizeof pixels);
}

static void draw_bodies(void)
{
    PROF_SCOPE("Bodies");
    const struct body *bodies = physics_bodies();
    for (const struct body *body = bodies; body < bodies + BODY_COUNT; body++)
        for (int y = -BODY_RADIUS; y <= BODY_RADIUS; y++)
            for (int x = -BODY_RADIUS; x <= BODY_RADIUS; x++)
                if (x * x + y * y <= BODY_RADIUS * BODY_RADIUS)
                    pixels[(int)body->y + y][(int)body->x + x] = WHITE;
}

static void draw_weather(const struct map *map, uint64_t frame)
{
    PROF_SCOPE("Weather");
    uint64_t dice = 3;
    for (int i = 0; i < map->particles; i++) {
        uint64_t x = (dice_roll(&dice, BOX_WIDTH) + 3 * frame) % BOX_WIDTH;
        float gust = 20 + 20 * sinf((float)x / 40 + (float)i);
        uint32_t y = (dice_roll(&dice, BOX_HEIGHT) + (uint32_t)gust) % BOX_HEIGHT;
        pixels[y][x] = (uint8_t)((pixels[y][x] + WHITE) / 2);
    }
}

/* Nobody reads this screen, so a character's bits serve as its glyph. */
static void draw_label(int line, const struct label *label)
{
    for (int column = 0; label->text[column]; column++)
        for (int bit = 0; bit < 8; bit++)
            pixels[line * LINE_HEIGHT + bit][column] = label->text[column] >> bit & 1 ? WHITE : 0;
}

static void draw_hud(const struct map *map, uint64_t frame)
{
    PROF_SCOPE("HUD");
    struct label title = label_format("%s, frame %" PRIu64, map->name, frame);
    draw_label(0, &title);
    for (int guard = 0; guard < GUARD_COUNT; guard++)
        draw_label(guard + 1, ai_plan(guard));
}

void render_frame(const struct map *map, uint64_t frame)
{
    PROF_SCOPE("Render");
    draw_ground(map);
    draw_bodies();
    draw_weather(map, frame);
    draw_hud(map, frame);
}

uint32_t render_checksum(void)
{
    uint32_t checksum = 0;
    for (int y = 0; y < BOX_HEIGHT; y++)
        for (int x = 0; x < BOX_WIDTH; x++)
            checksum = checksum * 31 + pixels[y][x];
    return checksum;
}
