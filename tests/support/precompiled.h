/* tests/run puts this ahead of every file of a sanitizer build, and of Meson's probes. */
#if __has_include(<gio/gio.h>)
#include <gio/gio.h>
#include <jansson.h>
#endif
