/* A server's rooms: fibers that each mark frames on their own beat. */
#pragma once

#include "tests/library/fiber_rig.h"

enum {
    MOST_ROOMS = 200
};

/* A frame is a mark, the tick, and the wait for the next; unless the shape says otherwise. */
enum shape {
    IDLES_SUSPENDED,
    MARKS_LAST,
    AWAITS_IN_NO_SCOPE, /* for a job of 1 ms, between the tick's halves */
    AWAITS_FIRST,       /* the same, before the tick */
    YIELDS_IN_SCOPE,    /* that is not idle, as under a Lua hook */
    SHAPES,
};

struct room {
    const char *tick, *tag;
    uint64_t period_ns, work_ns, due_ns;
    enum shape shape;
    int place, ticks, last_tick, slow_tick;
    uint64_t send_ns; /* after the tick, in a scope that every room has */
};

static struct room rooms[MOST_ROOMS];
static int room_count;

/* They are due evenly over the period, from now. */
static inline void add_rooms(int count, struct room room)
{
    room.tick = room.tick ? room.tick : "Tick";
    for (int i = 0; i < count; i++) {
        rooms[room_count] = room;
        rooms[room_count++].due_ns += now_ns + room.period_ns / (uint64_t)count * (uint64_t)i;
    }
}

static inline void await_job(const struct room *room)
{
    actor_enter(on, NULL);
    compute("Job", MS);
    resume(room);
}

static inline void tick(struct room *room)
{
    if (room->tag) {
        actor_tag(on, "room", room->tag);
        actor_note(on, room->tag);
    }
    if (room->shape == AWAITS_FIRST)
        await_job(room);
    compute(room->tick, room->work_ns / 2);
    if (room->shape == AWAITS_IN_NO_SCOPE)
        await_job(room);
    compute(room->tick, room->work_ns / 2);
    if (room->send_ns) {
        actor_begin(on, "Send");
        compute(room->tick, room->send_ns / 2);
        compute("Write", room->send_ns / 2);
        actor_end(on);
    }
    if (++room->ticks == room->slow_tick)
        compute("Pathfind", 10 * MS);
}

static inline void take_turn(struct room *room)
{
    wait_until(room->due_ns);
    resume(room);
    if (room->ticks)
        actor_end(on);
    if (room->shape != MARKS_LAST)
        actor_mark(on, room->place);
    tick(room);
    if (room->shape == MARKS_LAST)
        actor_mark(on, room->place);
    room->due_ns = room->ticks == room->last_tick ? UINT64_MAX : room->due_ns + room->period_ns;
    if (room->ticks != room->last_tick)
        (room->shape == YIELDS_IN_SCOPE ? actor_begin : actor_begin_idle)(on, "Sleep");
    actor_enter(on, NULL);
}

static inline void run_for(uint64_t ns)
{
    for (uint64_t end = now_ns + ns;;) {
        struct room *next = rooms;
        for (struct room *room = rooms; room < rooms + room_count; room++)
            next = room->due_ns < next->due_ns ? room : next;
        if (next->due_ns >= end)
            break;
        take_turn(next);
    }
    publish();
}

static inline void add_tenants(void)
{
    start_threads(3);
    add_rooms(6, (struct room){.tag = "globex", .period_ns = 120 * MS, .work_ns = 2 * MS});
    rooms[2].tag = "acme";
}
