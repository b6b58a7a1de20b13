# The library's core, built again to read a fake counter.
fake_machine_cppflags = $(AM_CPPFLAGS) -DPROF_OWN_BUILD_ -DPROF_FAKE_CLOCK_
fake_machine_ldadd = tests/library/libfake.la protocol/libprotocol.la $(CMOCKA_LIBS) -ldl

check_LTLIBRARIES += tests/library/libfake.la
tests_library_libfake_la_SOURCES = $(libprof_core_sources) \
	tests/library/fake_machine.c tests/library/fake_machine.h \
	tests/library/causes.h tests/library/fiber_rig.h tests/library/requests.h \
	tests/library/rooms.h \
	tests/library/actors.c tests/library/actors.h
tests_library_libfake_la_CPPFLAGS = $(fake_machine_cppflags)

pool_sources = tests/library/pool.c tests/library/pool.h

test_programs += \
	tests/library/adapters_test \
	tests/library/brief_fibers_test \
	tests/library/bystanders_test \
	tests/library/causes_test \
	tests/library/clock_test \
	tests/library/details_test \
	tests/library/fiber_beat_test \
	tests/library/fiber_context_test \
	tests/library/fiber_loop_test \
	tests/library/fiber_pool_test \
	tests/library/fiber_wait_test \
	tests/library/frames_test \
	tests/library/jumps_test \
	tests/library/kept_frames_test \
	tests/library/loops_test \
	tests/library/members_test \
	tests/library/moving_loop_test \
	tests/library/off_cpu_test \
	tests/library/pool_causes_test \
	tests/library/preemption_test \
	tests/library/random_programs_test \
	tests/library/requests_test \
	tests/library/routines_test \
	tests/library/samples_test \
	tests/library/scopes_test \
	tests/library/shared_thread_test \
	tests/library/slow_rooms_test \
	tests/library/suspended_jobs_test \
	tests/library/suspended_requests_test \
	tests/library/suspension_test \
	tests/library/thread_memory_test \
	tests/library/ticks_test \
	tests/library/turns_test
tests_library_adapters_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_adapters_test_LDADD = $(fake_machine_ldadd)
tests_library_brief_fibers_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_brief_fibers_test_LDADD = $(fake_machine_ldadd)
tests_library_bystanders_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_bystanders_test_LDADD = $(fake_machine_ldadd)
tests_library_causes_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_causes_test_LDADD = $(fake_machine_ldadd)
tests_library_clock_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_clock_test_LDADD = $(fake_machine_ldadd)
tests_library_details_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_details_test_LDADD = $(fake_machine_ldadd)
tests_library_fiber_beat_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_fiber_beat_test_LDADD = $(fake_machine_ldadd)
tests_library_fiber_context_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_fiber_context_test_LDADD = $(fake_machine_ldadd)
tests_library_fiber_loop_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_fiber_loop_test_LDADD = $(fake_machine_ldadd)
tests_library_fiber_pool_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_fiber_pool_test_LDADD = $(fake_machine_ldadd)
tests_library_fiber_wait_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_fiber_wait_test_LDADD = $(fake_machine_ldadd)
tests_library_frames_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_frames_test_LDADD = $(fake_machine_ldadd)
tests_library_jumps_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_jumps_test_LDADD = $(fake_machine_ldadd)
tests_library_kept_frames_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_kept_frames_test_LDADD = $(fake_machine_ldadd)
tests_library_loops_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_loops_test_LDADD = $(fake_machine_ldadd)
tests_library_members_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_members_test_LDADD = $(fake_machine_ldadd)
tests_library_moving_loop_test_SOURCES = tests/library/moving_loop_test.c $(pool_sources)
tests_library_moving_loop_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_moving_loop_test_LDADD = $(fake_machine_ldadd)
tests_library_off_cpu_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_off_cpu_test_LDADD = $(fake_machine_ldadd)
tests_library_pool_causes_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_pool_causes_test_LDADD = $(fake_machine_ldadd)
tests_library_preemption_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_preemption_test_LDADD = $(fake_machine_ldadd)
tests_library_random_programs_test_SOURCES = tests/library/random_programs_test.c \
	tests/library/oracle.c tests/library/oracle.h
tests_library_random_programs_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_random_programs_test_LDADD = $(fake_machine_ldadd)
tests_library_requests_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_requests_test_LDADD = $(fake_machine_ldadd)
tests_library_routines_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_routines_test_LDADD = $(fake_machine_ldadd)
tests_library_samples_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_samples_test_LDADD = $(fake_machine_ldadd)
tests_library_scopes_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_scopes_test_LDADD = $(fake_machine_ldadd)
tests_library_shared_thread_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_shared_thread_test_LDADD = $(fake_machine_ldadd)
tests_library_slow_rooms_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_slow_rooms_test_LDADD = $(fake_machine_ldadd)
tests_library_suspended_jobs_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_suspended_jobs_test_LDADD = $(fake_machine_ldadd)
tests_library_suspended_requests_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_suspended_requests_test_LDADD = $(fake_machine_ldadd)
tests_library_suspension_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_suspension_test_LDADD = $(fake_machine_ldadd)
tests_library_thread_memory_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_thread_memory_test_LDADD = $(fake_machine_ldadd)
tests_library_ticks_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_ticks_test_LDADD = $(fake_machine_ldadd)
tests_library_turns_test_SOURCES = tests/library/turns_test.c $(pool_sources)
tests_library_turns_test_CPPFLAGS = $(fake_machine_cppflags)
tests_library_turns_test_LDADD = $(fake_machine_ldadd)

if LUA
test_programs += tests/library/lua_test
tests_library_lua_test_SOURCES = tests/library/lua_test.c \
	examples/lua/profile_lua.c examples/lua/profile_lua.h
tests_library_lua_test_CPPFLAGS = $(fake_machine_cppflags) $(LUA_CFLAGS)
tests_library_lua_test_LDADD = $(fake_machine_ldadd) $(LUA_LIBS)
endif

# These link the real library.
test_programs += \
	tests/library/interrupt_test \
	tests/library/interval_test \
	tests/library/linker_test \
	tests/library/races_test
tests_library_interrupt_test_LDADD = libprof/libinner.la $(CMOCKA_LIBS)
tests_library_interrupt_test_LDFLAGS = -Wl,--wrap=sigaction
tests_library_interval_test_LDADD = libprof/libinner.la $(CMOCKA_LIBS)
tests_library_linker_test_LDADD = libprof/libinner.la $(CMOCKA_LIBS)
tests_library_races_test_LDADD = libprof/libinner.la $(CMOCKA_LIBS)
