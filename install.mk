# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; the Makefile includes this. See docs/install.md.

PREFIX ?= /usr/local

VERSION = $(shell sed -n 's/^.define TT_VERSION "\(.*\)"/\1/p' common/version.h)
# The one name that modprobe goes by. Debian's kernel.release may hold another.
RELEASE = $(shell cut -d '"' -f 2 "$(KDIR)/include/generated/utsrelease.h")

PUBLIC_HEADERS = $(shell ./list-sources --public)
MODULE_SOURCES = $(shell ./list-sources)
SCRIPTS := ttmerge ttreport
UNIT := lib/systemd/system/timetrace@.service
PKG_CONFIG_FILE := share/pkgconfig/timetrace.pc
COMPLETIONS := share/bash-completion/completions
# The user's to change. It goes to /etc only if systemd finds the unit.
CONF := $$ROOT/etc/timetrace/flight.conf
if-system = case "$$FINAL_PREFIX" in /usr | /usr/ | /usr/local | /usr/local/) $(1);; esac
PYTHON_PACKAGES = $(patsubst scripts/%/__init__.py,%,$(shell find scripts -name __init__.py))

# The shell gets these from its environment, so that any character may be in them.
INSTALLERS := install install-tools install-dkms-source uninstall
$(INSTALLERS): export DEST = $(DESTDIR)$(PREFIX)
$(INSTALLERS): export ROOT = $(DESTDIR)
$(INSTALLERS): export FINAL_PREFIX = $(PREFIX)

# A staging directory has no index of modules to refresh; a real root has.
depmod = if [ -e "$$ROOT/lib/modules/$(1)/modules.dep" ]; then \
	PATH="$$PATH:/usr/sbin:/sbin" depmod -b "$$ROOT/" "$(1)"; fi

# Install the files $(1) below the directory $(2), each in its own subdirectory.
install-tree = for file in $(1); do install -D -m 644 $$file "$(2)/$$file" || exit; done

# Make the file $(2) from the template $(1). awk takes the prefix as it is, whatever is in it.
install-filled = install -D -m 644 /dev/null "$(2)" && sed 's/@VERSION@/$(VERSION)/' $(1) | awk '{ \
	n = index($$0, "@PREFIX@"); \
	print n ? substr($$0, 1, n - 1) ENVIRON["FINAL_PREFIX"] substr($$0, n + 8) : $$0 }' >"$(2)"

.PHONY: $(INSTALLERS) check-prefix deb rpm

check-prefix:
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path, not "$(PREFIX)"))

# The module comes first, so that nothing is installed if it does not build.
install: check-prefix modules	## install the module, for the running kernel or KDIR, and the tools
	$(MAKE) install-tools
	install -D -m 644 -t "$$ROOT/lib/modules/$(RELEASE)/updates" timetrace.ko timetrace_return.ko
	install -D -m 644 -t "$$DEST/lib/timetrace/$(RELEASE)" Module.symvers module/ring/writer.h
	$(call depmod,$(RELEASE))

install-tools: check-prefix	## install tt, ttmerge, ttreport, the service, headers, man pages and completion
	$(MAKE) -C tools
	install -D -m 755 -t "$$DEST/bin" tools/tt
	install -D -m 755 -t "$$DEST/share/timetrace" $(SCRIPTS:%=scripts/%.py)
	rm -rf "$$DEST/share/timetrace/timetrace"
	for package in $(PYTHON_PACKAGES); do \
		install -D -m 644 -t "$$DEST/share/timetrace/$$package" scripts/$$package/*.py || exit; \
	done
	install -D -m 644 -t "$$DEST/share/timetrace/timetrace/docs" $(SCRIPTS:%=docs/%.md)
	for name in $(SCRIPTS); do \
		ln -sf ../share/timetrace/$$name.py "$$DEST/bin/$$name" || exit; \
	done
	$(call install-filled,packaging/timetrace@.service.in,$$DEST/$(UNIT))
	$(call install-filled,packaging/timetrace.pc.in,$$DEST/$(PKG_CONFIG_FILE))
	$(call if-system,[ -e "$(CONF)" ] || install -D -m 644 packaging/flight.conf "$(CONF)")
	rm -rf "$$DEST/include/timetrace"
	$(call install-tree,$(PUBLIC_HEADERS),$$DEST/include/timetrace)
	install -m 644 -t "$$DEST/include" timetrace.mk user/timetrace_user.h
	for name in tt $(SCRIPTS); do \
		page="$$DEST/share/man/man1/$$name.1"; \
		install -D -m 644 packaging/completion.bash "$$DEST/$(COMPLETIONS)/$$name" && \
		install -D -m 644 /dev/null "$$page" && \
		awk -v to=man -v version=$(VERSION) -f tools/manual.awk docs/$$name.md >"$$page" || exit; \
	done

# For packages, which add a dkms.conf.
install-dkms-source: check-prefix
	$(call install-tree,$(MODULE_SOURCES),$$DEST/src/timetrace-$(VERSION))
	install -m 755 -t "$$DEST/src/timetrace-$(VERSION)" packaging/keep-symbols

# Each kernel's symbols are the record that a module was installed for it.
uninstall: check-prefix	## remove what install and install-tools installed, for every kernel
	for build in "$$DEST"/lib/timetrace/*/; do \
		[ -e "$$build/Module.symvers" ] || continue; \
		release=$$(basename "$$build"); \
		rm -f $(foreach name,timetrace timetrace_return,"$$ROOT/lib/modules/$$release/updates/$(name).ko") || exit; \
		$(call depmod,$$release) || exit; \
		rm -r "$$build" || exit; \
	done
	rm -f $(foreach name,tt $(SCRIPTS),"$$DEST/bin/$(name)" "$$DEST/share/man/man1/$(name).1")
	rm -f $(SCRIPTS:%="$$DEST/share/timetrace/%.py")
	rm -rf "$$DEST/share/timetrace/timetrace" "$$DEST/include/timetrace"
	rm -f $(foreach name,tt $(SCRIPTS),"$$DEST/$(COMPLETIONS)/$(name)")
	rm -f $(foreach file,include/timetrace.mk include/timetrace_user.h $(UNIT) $(PKG_CONFIG_FILE),"$$DEST/$(file)")
	$(call if-system,! cmp -s packaging/flight.conf "$(CONF)" || rm "$(CONF)")
	for own in $(foreach dir,lib share,"$$DEST/$(dir)/timetrace") "$$ROOT/etc/timetrace"; do \
		[ ! -d "$$own" ] || rmdir --ignore-fail-on-non-empty "$$own" || exit; \
	done

PACKAGE_FILES = $(MODULE_SOURCES) Makefile install.mk lab.mk timetrace.mk list-sources COPYING \
	CHANGELOG.md docs examples/client examples/user packaging scripts tools user

# dpkg-buildpackage writes in and beside its source, so it gets a copy.
DEB_SOURCE = build/deb/timetrace-$(VERSION)

deb:		## build timetrace-dkms and timetrace-tools in build/deb/
	@grep -q '^timetrace ($(VERSION))' debian/changelog || { \
		echo "debian/changelog has no entry for $(VERSION), the version in common/version.h" >&2; \
		exit 1; }
	rm -rf build/deb
	mkdir -p $(DEB_SOURCE)
	cp -R --parents $(PACKAGE_FILES) debian $(DEB_SOURCE)
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --no-sign
	@ls build/deb/*.deb

rpm:		## build the same two packages in build/rpm/; RPMFLAGS goes to rpmbuild
	rm -rf build/rpm
	mkdir -p build/rpm/SOURCES
	tar -czf build/rpm/SOURCES/timetrace-$(VERSION).tar.gz --transform 's,^,timetrace-$(VERSION)/,S' \
		--exclude=tools/tt --exclude=__pycache__ --exclude='*.o' --exclude='*.ko' --exclude='.*' \
		$(PACKAGE_FILES)
	env -u MAKEFLAGS -u MAKELEVEL rpmbuild -bb $(RPMFLAGS) --define "_topdir $$PWD/build/rpm" \
		--define 'timetrace_version $(VERSION)' packaging/timetrace.spec
	@ls build/rpm/RPMS/*/*.rpm
