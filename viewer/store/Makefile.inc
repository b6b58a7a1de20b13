viewer_libviewer_la_SOURCES += \
	viewer/store/frame_details.c viewer/store/frame_details.h \
	viewer/store/functions.c viewer/store/functions.h \
	viewer/store/length_samples.c viewer/store/length_samples.h \
	viewer/store/loops.c viewer/store/loops.h \
	viewer/store/migrations.c \
	viewer/store/recorder.c viewer/store/recorder.h \
	viewer/store/roll_up.c viewer/store/roll_up.h \
	viewer/store/run_age.c viewer/store/run_age.h \
	viewer/store/run_writer.c viewer/store/run_writer.h \
	viewer/store/past_runs.c viewer/store/past_runs.h \
	viewer/store/samples.c viewer/store/samples.h \
	viewer/store/schema.c \
	viewer/store/slow_frames.c viewer/store/slow_frames.h \
	viewer/store/slow_frames_restore.c \
	viewer/store/sql.c viewer/store/sql.h \
	viewer/store/store.c viewer/store/store.h \
	viewer/store/stored_shifts.c viewer/store/stored_shifts.h
