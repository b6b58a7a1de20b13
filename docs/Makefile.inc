EXTRA_DIST += \
	docs/api.md \
	docs/architecture.md \
	docs/database.md \
	docs/diff.md \
	docs/figures.md \
	docs/history.md \
	docs/hunt.md \
	docs/install.md \
	docs/performance.md \
	docs/profview.png \
	docs/prometheus.md \
	docs/recipes.md \
	docs/remote.md \
	docs/reports.md \
	docs/run.md \
	docs/safety.md \
	docs/sampling.md \
	docs/testing.md \
	docs/tracy.md \
	docs/viewer.md \
	docs/wire-format.md

dist_man3_MANS = docs/libprof.3

# `man prof_frame` opens libprof(3), as does every other name on that page.
api_names = `sed -n '/^\.SH NAME/,/^\\\\-/p' $(srcdir)/docs/libprof.3 | grep -Eio '\bprof_[a-z_]+'`

.PHONY: manual install-man-links uninstall-man-links
install-data-local: install-man-links
install-man-links:
	$(MKDIR_P) '$(DESTDIR)$(man3dir)'
	for name in $(api_names); do ln -sf libprof.3 '$(DESTDIR)$(man3dir)'/$$name.3 || exit; done

uninstall-local: uninstall-man-links
uninstall-man-links:
	for name in $(api_names); do rm -f '$(DESTDIR)$(man3dir)'/$$name.3; done

if VIEWER
dist_man1_MANS = docs/profview.1

# The page is kept with its tables filled in, since a cross build could not run what writes them.
manual: tests/e2e/manual_tables$(EXEEXT)
	tests/e2e/manual_tables <$(srcdir)/docs/profview.1 >profview.1.new
	mv profview.1.new $(srcdir)/docs/profview.1
endif
