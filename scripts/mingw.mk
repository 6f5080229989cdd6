# The C extension for 64-bit Windows, with warnings as errors. Used by wine.sh.
NATIVE := profiler_core/native
OBJECTS := $(patsubst $(NATIVE)/%.c,$(BUILD)/%.o,$(shell find $(NATIVE) -name '*.c'))
MINGW := $(shell command -v ccache) x86_64-w64-mingw32-gcc
# Older headers of Python define MS_WIN64 only for MSVC.
FLAGS := -std=c11 -O2 -Wall -Wextra -Wvla -Wpointer-arith -Werror -DMS_WIN64=

$(BUILD)/_native.pyd: $(OBJECTS) scripts/wine_reads.c
	$(MINGW) $(FLAGS) -shared -Wl,--wrap=__imp_ReadProcessMemory -o $@ $^ $(PYTHON_HOME)/python3??.dll

$(BUILD)/%.o: $(NATIVE)/%.c $(shell find $(NATIVE) -name '*.h') scripts/mingw.mk
	mkdir -p $(@D)
	$(MINGW) $(FLAGS) -I $(NATIVE) -isystem $(PYTHON_HOME)/include -c -o $@ $<
