/* The system's and the user's settings for fonts, which fontconfig reads. */
#pragma once

#include <glib.h>

/* Reads them, and lists the fonts that they name, which takes some milliseconds. Later calls only wait for
 * the first. */
void rls_font_settings_load(void);
/* Makes the first call on another thread. Optional. */
void rls_font_settings_load_ahead(void);
/* As g_thread_new(), for data other than NULL, but takes over that thread if there is one. It already has a
 * core, whereas the kernel often queues a new thread behind its maker for milliseconds. */
GThread *rls_font_settings_run_in_thread(GThreadFunc function, gpointer data);
/* Waits for that thread to end, if nothing has taken it over. */
void rls_font_settings_join(void);
