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

.PHONY: $(INSTALLERS) check-prefix deb

check-prefix:
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path, not "$(PREFIX)"))

# The module comes first, so that nothing is installed if it does not build.
install: check-prefix modules	## install the module, for the running kernel or KDIR, and the tools
	$(MAKE) install-tools
	install -D -m 644 -t "$$ROOT/lib/modules/$(RELEASE)/updates" timetrace.ko timetrace_return.ko
	install -D -m 644 -t "$$DEST/lib/timetrace/$(RELEASE)" Module.symvers module/ring/writer.h
	$(call depmod,$(RELEASE))

install-tools: check-prefix	## install tt, ttmerge, ttreport, the service, the headers and the man pages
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
	install -D -m 644 /dev/null "$$DEST/$(UNIT)"
	awk '{ n = index($$0, "@PREFIX@"); print n ? substr($$0, 1, n - 1) ENVIRON["FINAL_PREFIX"] substr($$0, n + 8) : $$0 }' \
		packaging/timetrace@.service.in >"$$DEST/$(UNIT)"
	$(call if-system,[ -e "$(CONF)" ] || install -D -m 644 packaging/flight.conf "$(CONF)")
	rm -rf "$$DEST/include/timetrace"
	$(call install-tree,$(PUBLIC_HEADERS),$$DEST/include/timetrace)
	install -m 644 -t "$$DEST/include" timetrace.mk
	for name in tt $(SCRIPTS); do \
		page="$$DEST/share/man/man1/$$name.1"; \
		install -D -m 644 /dev/null "$$page" && \
		awk -v to=man -v version=$(VERSION) -f tools/manual.awk docs/$$name.md >"$$page" || exit; \
	done

# For packages, which add a dkms.conf.
install-dkms-source: check-prefix
	$(call install-tree,$(MODULE_SOURCES),$$DEST/src/timetrace-$(VERSION))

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
	rm -f "$$DEST/include/timetrace.mk" "$$DEST/$(UNIT)"
	$(call if-system,! cmp -s packaging/flight.conf "$(CONF)" || rm "$(CONF)")
	for own in $(foreach dir,lib share,"$$DEST/$(dir)/timetrace") "$$ROOT/etc/timetrace"; do \
		[ ! -d "$$own" ] || rmdir --ignore-fail-on-non-empty "$$own" || exit; \
	done

# dpkg-buildpackage writes in and beside its source, so it gets a copy.
DEB_SOURCE = build/deb/timetrace-$(VERSION)
DEB_FILES = $(MODULE_SOURCES) Makefile install.mk timetrace.mk list-sources COPYING CHANGELOG.md \
	debian docs examples/client packaging scripts tools

deb:		## build timetrace-dkms and timetrace-tools in build/deb/
	@grep -q '^timetrace ($(VERSION))' debian/changelog || { \
		echo "debian/changelog has no entry for $(VERSION), the version in common/version.h" >&2; \
		exit 1; }
	rm -rf build/deb
	mkdir -p $(DEB_SOURCE)
	cp -R --parents $(DEB_FILES) $(DEB_SOURCE)
	cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --no-sign
	@ls build/deb/*.deb
