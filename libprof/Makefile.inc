include_HEADERS = libprof/prof.h libprof/prof_disabled.h libprof/prof_enabled.h
pkgconfig_DATA = libprof.pc
EXTRA_DIST += libprof/libprof.map

# All but the machine's clocks, the heap and the publisher, for which tests can put fakes.
libprof_core_sources = \
	libprof/adapters.c \
	libprof/api.c \
	libprof/base/atomic.h \
	libprof/base/buckets.c libprof/base/buckets.h \
	libprof/base/clock.c libprof/base/clock.h \
	libprof/base/clock_source.h \
	libprof/base/event.c libprof/base/event.h \
	libprof/base/folder.c libprof/base/folder.h \
	libprof/base/fork_lock.c libprof/base/fork_lock.h \
	libprof/base/free_list.h \
	libprof/base/guard.c libprof/base/guard.h \
	libprof/base/heap.h \
	libprof/base/loss.h \
	libprof/base/memory.c libprof/base/memory.h \
	libprof/base/name.c libprof/base/name.h \
	libprof/base/pool.c libprof/base/pool.h \
	libprof/base/settings.c libprof/base/settings.h \
	libprof/base/signal_stack.c libprof/base/signal_stack.h \
	libprof/base/stack_limits.h \
	libprof/base/symbol.c libprof/base/symbol.h \
	libprof/base/syscalls.h \
	libprof/base/veto.c libprof/base/veto.h \
	libprof/base/warning.c libprof/base/warning.h \
	libprof/collect/aggregate.c libprof/collect/aggregate.h \
	libprof/collect/builder.c libprof/collect/builder.h \
	libprof/collect/builder_samples.c \
	libprof/collect/builder_slow.c \
	libprof/collect/builder_stacks.c \
	libprof/collect/builder_tags.c \
	libprof/collect/builder_threads.c \
	libprof/collect/bystander.c libprof/collect/bystander.h \
	libprof/collect/call_reader.c libprof/collect/call_reader.h \
	libprof/collect/cause.c libprof/collect/cause.h \
	libprof/collect/cause_calls.c \
	libprof/collect/cause_fibers.c \
	libprof/collect/collector.c libprof/collect/collector.h \
	libprof/collect/context_reader.c libprof/collect/context_reader.h \
	libprof/collect/core_waits.c libprof/collect/core_waits.h \
	libprof/collect/fiber_reader.c libprof/collect/fiber_reader.h \
	libprof/collect/fit.c libprof/collect/fit.h \
	libprof/collect/frame_samples.c libprof/collect/frame_samples.h \
	libprof/collect/group.c libprof/collect/group.h \
	libprof/collect/in_step.c libprof/collect/in_step.h \
	libprof/collect/late_loop.c libprof/collect/late_loop.h \
	libprof/collect/looks.c libprof/collect/looks.h \
	libprof/collect/loop_match.c libprof/collect/loop_match.h \
	libprof/collect/loop_reader.c libprof/collect/loop_reader.h \
	libprof/collect/member.c libprof/collect/member.h \
	libprof/collect/off_cpu.c libprof/collect/off_cpu.h \
	libprof/collect/phase.c libprof/collect/phase.h \
	libprof/collect/reader.c libprof/collect/reader.h \
	libprof/collect/routine.c libprof/collect/routine.h \
	libprof/collect/sample_tree.c libprof/collect/sample_tree.h \
	libprof/collect/samples.c libprof/collect/samples.h \
	libprof/collect/unscoped_samples.c libprof/collect/unscoped_samples.h \
	libprof/collect/slow_log.c libprof/collect/slow_log.h \
	libprof/collect/slow_reader.c libprof/collect/slow_reader.h \
	libprof/collect/slow_usual.c libprof/collect/slow_usual.h \
	libprof/collect/suspect.h libprof/collect/suspect_usual.c \
	libprof/collect/timeline.c libprof/collect/timeline.h \
	libprof/collect/turn_reader.c libprof/collect/turn_reader.h \
	libprof/lifecycle.c libprof/lifecycle.h \
	libprof/measure/away.c libprof/measure/away.h \
	libprof/measure/blame.c libprof/measure/blame.h \
	libprof/measure/call_log.c libprof/measure/call_log.h \
	libprof/measure/context.c libprof/measure/context.h \
	libprof/measure/context_calls.c \
	libprof/measure/cost.c libprof/measure/cost.h \
	libprof/measure/cpu_meter.c libprof/measure/cpu_meter.h \
	libprof/measure/fast_path.h \
	libprof/measure/fiber.c libprof/measure/fiber.h \
	libprof/measure/fiber_beat.c libprof/measure/fiber_beat.h \
	libprof/measure/fiber_context.c libprof/measure/fiber_context.h \
	libprof/measure/fiber_frame.c libprof/measure/fiber_frame.h \
	libprof/measure/fiber_loop.c libprof/measure/fiber_loop.h \
	libprof/measure/fiber_mark.c libprof/measure/fiber_mark.h \
	libprof/measure/fiber_parts.c libprof/measure/fiber_parts.h \
	libprof/measure/fiber_table.c libprof/measure/fiber_table.h \
	libprof/measure/fiber_tags.c libprof/measure/fiber_tags.h \
	libprof/measure/fiber_wait.c libprof/measure/fiber_wait.h \
	libprof/measure/frame.c libprof/measure/frame.h \
	libprof/measure/gauge.c libprof/measure/gauge.h \
	libprof/measure/handover.c libprof/measure/handover.h \
	libprof/measure/jobs.c libprof/measure/jobs.h \
	libprof/measure/loop.c libprof/measure/loop.h \
	libprof/measure/marking_fiber.c libprof/measure/marking_fiber.h \
	libprof/measure/note.c libprof/measure/note.h \
	libprof/measure/pace.c libprof/measure/pace.h \
	libprof/measure/place.c libprof/measure/place.h \
	libprof/measure/request.c libprof/measure/request.h \
	libprof/measure/request_usual.c libprof/measure/request_usual.h \
	libprof/measure/resync.c libprof/measure/resync.h \
	libprof/measure/scope.c libprof/measure/scope.h \
	libprof/measure/shared_thread.c libprof/measure/shared_thread.h \
	libprof/measure/siblings.c libprof/measure/siblings.h \
	libprof/measure/signature.c libprof/measure/signature.h \
	libprof/measure/site.c libprof/measure/site.h \
	libprof/measure/slow_detector.c libprof/measure/slow_detector.h \
	libprof/measure/slow_frame.c libprof/measure/slow_frame.h \
	libprof/measure/stretch.c libprof/measure/stretch.h \
	libprof/measure/suspension.c libprof/measure/suspension.h \
	libprof/measure/tag.c libprof/measure/tag.h \
	libprof/measure/thread.c libprof/measure/thread.h \
	libprof/measure/turn.c libprof/measure/turn.h \
	libprof/measure/usual.c libprof/measure/usual.h \
	libprof/report.c

noinst_LTLIBRARIES += libprof/libinner.la
libprof_libinner_la_SOURCES = $(protocol_sources) $(libprof_core_sources) \
	libprof/base/clock_source.c \
	libprof/base/heap.c \
	libprof/private/cjson.c \
	libprof/private/loader.c libprof/private/loader.h \
	libprof/private/nanomsg.c libprof/private/nanomsg.h \
	libprof/publish/background.c libprof/publish/background.h \
	libprof/publish/host.c libprof/publish/host.h \
	libprof/publish/output.c libprof/publish/output.h \
	libprof/publish/own_thread.c libprof/publish/own_thread.h \
	libprof/publish/peers.c libprof/publish/peers.h \
	libprof/publish/publisher.c libprof/publish/publisher.h \
	libprof/publish/sampling.c libprof/publish/sampling.h \
	libprof/publish/transport.c libprof/publish/transport.h \
	libprof/publish/viewers.c libprof/publish/viewers.h \
	libprof/sample/call_site.c libprof/sample/call_site.h \
	libprof/sample/debug_file.c libprof/sample/debug_file.h \
	libprof/sample/elfutils.c libprof/sample/elfutils.h \
	libprof/sample/function_table.c libprof/sample/function_table.h \
	libprof/sample/interrupt.c libprof/sample/interrupt.h \
	libprof/sample/interval.c libprof/sample/interval.h \
	libprof/sample/linker.c libprof/sample/linker.h \
	libprof/sample/look.c libprof/sample/look.h \
	libprof/sample/module.c libprof/sample/module.h \
	libprof/sample/perf_timer.c libprof/sample/perf_timer.h \
	libprof/sample/sampler.c libprof/sample/sampler.h \
	libprof/sample/sandbox.c libprof/sample/sandbox.h \
	libprof/sample/snapshot.c libprof/sample/snapshot.h \
	libprof/sample/task.c libprof/sample/task.h \
	libprof/sample/timer.c libprof/sample/timer.h \
	libprof/sample/unwind.c libprof/sample/unwind.h \
	libprof/sample/wait.c libprof/sample/wait.h \
	libprof/sample/watch.c libprof/sample/watch.h
libprof_libinner_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBDW_CFLAGS) -DPROF_OWN_BUILD_
# Below -O2 too, the calls in api.c must be jumps: see CALLER there.
libprof_libinner_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-semantic-interposition \
	-foptimize-sibling-calls
libprof_libinner_la_LIBADD = -ldl -lm

# Symbols are bound at load time: the lazy resolver has no place in a signal handler or a scope.
lib_LTLIBRARIES = libprof/libprof.la
libprof_libprof_la_SOURCES =
libprof_libprof_la_LIBADD = libprof/libinner.la
libprof_libprof_la_LIBTOOLFLAGS = --tag=disable-static
libprof_libprof_la_LDFLAGS = -version-info 2:0:0 -Wl,-z,now \
	-Wl,--version-script=$(top_srcdir)/libprof/libprof.map
EXTRA_libprof_libprof_la_DEPENDENCIES = libprof/libprof.map

# The static library is one object with its inner names made local, so that they cannot clash with
# the program's. It is position-independent, so it can go into a plugin too.
lib_LIBRARIES = libprof/libprof.a
libprof_libprof_a_SOURCES =
libprof_libprof_a_LIBADD = libprof/whole.o
CLEANFILES += libprof/whole.o
libprof/whole.o: libprof/libinner.la
	$(AM_V_GEN)$(CC) -r -nostdlib -o $@.tmp \
		-Wl,--whole-archive libprof/.libs/libinner.a -Wl,--no-whole-archive && \
		$(OBJCOPY) --wildcard --keep-global-symbol='prof_*' $@.tmp $@ && rm $@.tmp
