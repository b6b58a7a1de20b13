/* The server's game. It has the lifetimes that generations are made for: a map that lasts for
 * good, items that last for seconds, and messages that die within their tick. */
#include "examples/server/world.h"

#include "examples/loop.h"

#include <err.h>
#include <prof.h>

enum {
    PLAYERS = 400,
    REGION_TILES = 1024,
    SIGHT_TILES = 24,
    HISTORY_TICKS = 8,
    DROPS_PER_TICK = 4,
};

/* What the roots and the references of each kind of object hold. */
enum {
    ROOT_MAP,
    ROOT_PLAYERS,
    ROOT_INBOX
};
enum {
    TILE_ITEM,
    TILE_PREVIOUS,
    TILE_REGION,
    TILE_REFS
};
enum {
    COMMAND_NEXT,
    COMMAND_REFS
};

struct tile {
    uint32_t terrain;
};

struct item {
    uint32_t value;
};

/* A player's references are its latest snapshots, kept in case one must be sent again. */
struct player {
    uint32_t tile;
    uint32_t gold;
};

struct command {
    uint32_t player;
    uint32_t steps;
};

struct snapshot {
    uint16_t sight[SIGHT_TILES];
};

static struct gc_object *allocate(struct world *world, uint32_t ref_count, uint32_t data_bytes)
{
    struct gc_object *object = gc_alloc(world->heap, ref_count, data_bytes);
    if (!object)
        errx(2, "the heap is full, even after a full collection: raise --heap-mb");
    return object;
}

/* Any allocation may move objects, so these look them up from the roots every time. */
static struct gc_object *root(struct world *world, int which)
{
    return gc_roots(world->heap)[which];
}

static struct gc_object *tile_at(struct world *world, uint32_t index)
{
    index %= world->tile_count;
    return root(world, ROOT_MAP)->refs[index / REGION_TILES]->refs[index % REGION_TILES];
}

static struct player *player_at(struct world *world, uint32_t index)
{
    return gc_data(root(world, ROOT_PLAYERS)->refs[index]);
}

static void load_region(struct world *world, uint32_t index)
{
    struct gc_object *region = allocate(world, REGION_TILES, 0);
    gc_store(world->heap, root(world, ROOT_MAP), index, region);
    for (uint32_t i = 0; i < REGION_TILES; i++) {
        struct gc_object *tile = allocate(world, TILE_REFS, sizeof(struct tile));
        *(struct tile *)gc_data(tile) = (struct tile){.terrain = dice_roll(&world->dice, 8)};
        region = root(world, ROOT_MAP)->refs[index];
        gc_store(world->heap, tile, TILE_PREVIOUS, i > 0 ? region->refs[i - 1] : NULL);
        gc_store(world->heap, tile, TILE_REGION, region);
        gc_store(world->heap, region, i, tile);
    }
    gc_tenure(world->heap);
}

void world_load(struct world *world, struct gc_heap *heap, size_t map_bytes)
{
    PROF_SCOPE("Load");
    /* Beside its references, a tile takes a word of data and a word in its region. */
    size_t tile_bytes = sizeof(struct gc_object) + (TILE_REFS + 2) * sizeof(void *);
    uint32_t regions = (uint32_t)(map_bytes / tile_bytes / REGION_TILES);
    *world = (struct world){.heap = heap, .tile_count = regions * REGION_TILES};

    gc_roots(heap)[ROOT_MAP] = allocate(world, regions, 0);
    for (uint32_t i = 0; i < regions; i++)
        load_region(world, i);

    gc_roots(heap)[ROOT_PLAYERS] = allocate(world, PLAYERS, 0);
    for (uint32_t i = 0; i < PLAYERS; i++) {
        struct gc_object *player = allocate(world, HISTORY_TICKS, sizeof(struct player));
        gc_store(heap, root(world, ROOT_PLAYERS), i, player);
        player_at(world, i)->tile = dice_roll(&world->dice, world->tile_count);
    }
}

static void receive_commands(struct world *world)
{
    PROF_SCOPE("Receive");
    for (uint32_t i = 0; i < PLAYERS; i++) {
        struct gc_object *message = allocate(world, COMMAND_REFS, sizeof(struct command));
        *(struct command *)gc_data(message) = (struct command){i, dice_roll(&world->dice, 3)};
        gc_store(world->heap, message, COMMAND_NEXT, root(world, ROOT_INBOX));
        gc_roots(world->heap)[ROOT_INBOX] = message;
    }
}

static void move_players(struct world *world)
{
    PROF_SCOPE("Move");
    struct gc_object **inbox = &gc_roots(world->heap)[ROOT_INBOX];
    for (; *inbox; *inbox = (*inbox)->refs[COMMAND_NEXT]) {
        const struct command *command = gc_data(*inbox);
        struct player *player = player_at(world, command->player);
        player->tile = (player->tile + command->steps) % world->tile_count;

        struct gc_object *tile = tile_at(world, player->tile);
        if (tile->refs[TILE_ITEM]) {
            player->gold += ((struct item *)gc_data(tile->refs[TILE_ITEM]))->value;
            gc_store(world->heap, tile, TILE_ITEM, NULL);
        }
    }
}

/* An old tile gets a new item that nothing else points to: the write that the barrier is for. */
static void drop_items(struct world *world)
{
    PROF_SCOPE("Drop Items");
    for (int i = 0; i < DROPS_PER_TICK; i++) {
        uint32_t *drop = &world->drop_tiles[world->drop_count++ % WORLD_MAX_DROPS];
        gc_store(world->heap, tile_at(world, *drop), TILE_ITEM, NULL);

        struct gc_object *item = allocate(world, 0, sizeof(struct item));
        *(struct item *)gc_data(item) = (struct item){.value = 1 + dice_roll(&world->dice, 100)};
        *drop = player_at(world, dice_roll(&world->dice, PLAYERS))->tile + 4 * SIGHT_TILES;
        gc_store(world->heap, tile_at(world, *drop), TILE_ITEM, item);
    }
}

static void simulate(struct world *world)
{
    PROF_SCOPE("Simulate");
    move_players(world);
    drop_items(world);
}

static uint16_t tile_look(struct gc_object *tile)
{
    struct gc_object *item = tile->refs[TILE_ITEM];
    uint32_t value = item ? ((struct item *)gc_data(item))->value : 0;
    return (uint16_t)(value << 8 | ((struct tile *)gc_data(tile))->terrain);
}

static void send_snapshots(struct world *world)
{
    PROF_SCOPE("Send Snapshots");
    for (uint32_t i = 0; i < PLAYERS; i++) {
        struct gc_object *message = allocate(world, 0, sizeof(struct snapshot));
        struct snapshot *snapshot = gc_data(message);
        const struct player *player = player_at(world, i);
        for (uint32_t ahead = 0; ahead < SIGHT_TILES; ahead++) {
            snapshot->sight[ahead] = tile_look(tile_at(world, player->tile + ahead));
            world->checksum = world->checksum * 31 + snapshot->sight[ahead] + player->gold;
        }
        struct gc_object *history = root(world, ROOT_PLAYERS)->refs[i];
        gc_store(world->heap, history, world->tick % HISTORY_TICKS, message);
    }
}

void world_tick(struct world *world)
{
    PROF_SCOPE("Tick");
    receive_commands(world);
    simulate(world);
    send_snapshots(world);
    world->tick++;
}
