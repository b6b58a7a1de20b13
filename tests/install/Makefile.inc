# Each of these builds the whole project anew from the git repository, so `make check` leaves them
# to `.ci/run install`.
install_tests = \
	tests/install/clone.sh \
	tests/install/demo.sh \
	tests/install/library_only.sh \
	tests/install/tarball.sh
