#include "report/top/terminal.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "report/top/overview.h"
#include "report/top/run-search.h"
#include "report/top/stack-list.h"

#define REFRESH_US (G_USEC_PER_SEC / 2)
#define SEARCH_US (2 * G_USEC_PER_SEC)
#define ESCAPE_MS 50
#define LEAST_HEIGHT_FOR_KEYS 8

typedef struct {
    const char *folder;
    RlsWatchedRun *run;
    GError *search_error;
    RlsSnapshot *snapshot;
    GPtrArray *groups;
    gint64 refreshed_us, searched_us;

    gboolean shows_stacks, is_ascii;
    char *chosen_key; /* NULL for the first group, whichever that is */
    int scrolled;     /* rows of the stacks */
    attr_t inks[RLS_INKS];
} Terminal;

static volatile sig_atomic_t is_quitting;

static void quit(G_GNUC_UNUSED int number)
{
    is_quitting = TRUE;
}

static void choose_inks(Terminal *self)
{
    static const struct {
        attr_t look;
        short colour; /* 0 for the terminal's own */
    } inks[RLS_INKS] = {
        [RLS_INK_STRONG] = {A_BOLD},
        [RLS_INK_QUIET] = {A_DIM},
        [RLS_INK_BAR] = {A_NORMAL, COLOR_CYAN},
        [RLS_INK_WARNING] = {A_BOLD, COLOR_YELLOW},
        [RLS_INK_BAD] = {A_BOLD, COLOR_RED},
        [RLS_INK_CHOSEN] = {A_REVERSE},
    };
    const char *refusal = g_getenv("NO_COLOR");
    gboolean has_colour =
        !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int ink = 0; ink < RLS_INKS; ink++)
        self->inks[ink] = inks[ink].look |
                          (has_colour && inks[ink].colour && init_pair((short)ink, inks[ink].colour, -1) == OK
                               ? COLOR_PAIR(ink)
                               : 0);
}

static void drop_snapshot(Terminal *self)
{
    g_clear_pointer(&self->groups, g_ptr_array_unref);
    g_clear_pointer(&self->snapshot, rls_snapshot_free);
}

/* Where the user named no folder, only a job that runs takes the place of one that has ended. */
static void search(Terminal *self)
{
    g_clear_error(&self->search_error);
    g_autofree char *folder = rls_run_search(self->folder, &self->search_error);
    self->searched_us = g_get_monotonic_time();
    if (!folder || (self->run && g_str_equal(folder, self->run->folder)))
        return;
    g_autoptr(RlsWatchedRun) found = rls_watched_run_new(folder);
    if (self->run && !self->folder && !rls_watched_run_is_running(found))
        return;
    g_clear_pointer(&self->run, rls_watched_run_free);
    self->run = g_steal_pointer(&found);
}

static void refresh_run(Terminal *self)
{
    drop_snapshot(self);
    self->refreshed_us = g_get_monotonic_time();
    if ((!self->run || !rls_watched_run_is_running(self->run)) &&
        self->refreshed_us - self->searched_us >= SEARCH_US)
        search(self);
    if (!self->run)
        return;
    rls_watched_run_refresh(self->run, self->shows_stacks ? RLS_LIVE_WISH_THREADS : RLS_LIVE_WISH_STATE);
    self->snapshot = rls_snapshot_new(self->run);
    self->groups = rls_process_groups_new(self->snapshot);
}

static int find_chosen(const Terminal *self)
{
    for (guint i = 0; i < self->groups->len; i++)
        if (g_strcmp0(((const RlsProcessGroup *)self->groups->pdata[i])->key, self->chosen_key) == 0)
            return (int)i;
    return 0;
}

static void draw_texts(const Terminal *self, const RlsScreen *screen, int first_row)
{
    for (guint i = 0; i < screen->texts->len; i++) {
        const RlsScreenText *text = &g_array_index(screen->texts, RlsScreenText, i);
        int row = text->row - (first_row < 0 ? -first_row : 0);
        if (row < 0 || row >= screen->height)
            continue;
        attrset(self->inks[text->ink]);
        mvaddstr(row + MAX(first_row, 0), text->column, text->text);
    }
}

static void draw_keys(const Terminal *self)
{
    g_autoptr(RlsScreen) keys = rls_screen_new(COLS, 1, self->is_ascii);
    gboolean has_processes = self->groups && self->groups->len;
    rls_screen_add_optional(keys, RLS_INK_QUIET, "q: quit");
    if (has_processes || self->shows_stacks)
        rls_screen_add_optional(keys, RLS_INK_QUIET, self->shows_stacks ? "s: back" : "s: stacks");
    if (has_processes && (self->shows_stacks || self->groups->len > 1))
        rls_screen_add_optional(keys, RLS_INK_QUIET,
                                self->shows_stacks ? "up, down: scroll" : "up, down: choose a process");
    draw_texts(self, keys, LINES - 1);
}

static void draw(Terminal *self)
{
    gboolean has_keys = LINES >= LEAST_HEIGHT_FOR_KEYS;
    g_autoptr(RlsScreen) screen = rls_screen_new(COLS, LINES - has_keys, self->is_ascii);
    if (!self->run)
        rls_screen_add_paragraph(screen, RLS_INK_PLAIN, "Waiting for a job: %s.",
                                 self->search_error->message);
    else if (self->shows_stacks)
        rls_stack_list_add(screen, self->snapshot, self->groups);
    else
        rls_overview_add(screen, self->snapshot, self->groups, find_chosen(self));
    self->scrolled = self->shows_stacks ? CLAMP(self->scrolled, 0, MAX(screen->row - screen->height, 0)) : 0;
    erase();
    draw_texts(self, screen, -self->scrolled);
    if (has_keys)
        draw_keys(self);
    refresh();
}

static void move_by(Terminal *self, int rows)
{
    if (self->shows_stacks) {
        self->scrolled += rows;
    } else if (self->groups && self->groups->len) {
        int chosen = find_chosen(self) + rows;
        const RlsProcessGroup *group = self->groups->pdata[CLAMP(chosen, 0, (int)self->groups->len - 1)];
        g_free(self->chosen_key);
        self->chosen_key = chosen > 0 ? g_strdup(group->key) : NULL;
    }
}

static void take_key(Terminal *self, int key)
{
    const int page = MAX(LINES - 2, 1), far = G_MAXINT / 2;
    const struct {
        int key, rows;
    } moves[] = {{KEY_UP, -1},      {'k', -1},   {KEY_DOWN, 1},    {'j', 1},      {KEY_PPAGE, -page},
                 {KEY_NPAGE, page}, {' ', page}, {KEY_HOME, -far}, {KEY_END, far}};
    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++)
        if (moves[i].key == key)
            move_by(self, moves[i].rows);
    if (key == 'q' || key == 'Q')
        is_quitting = TRUE;
    if (key == '\f')
        clearok(curscr, TRUE);
    if (key == 's') {
        self->shows_stacks = !self->shows_stacks;
        self->refreshed_us = 0;
    }
}

/* Input that has ended, or is no terminal, gives no key at once. A large job is read more seldom. */
static void watch(Terminal *self)
{
    for (gint64 pause_us = REFRESH_US; !is_quitting;) {
        gint64 began_us = g_get_monotonic_time();
        gboolean is_due = began_us - self->refreshed_us >= pause_us;
        if (is_due)
            refresh_run(self);
        draw(self);
        gint64 now_us = g_get_monotonic_time();
        pause_us = is_due ? CLAMP(10 * (now_us - began_us), REFRESH_US, 4 * REFRESH_US) : pause_us;
        int wait_ms = (int)(MAX(self->refreshed_us + pause_us - now_us, 0) / 1000) + 1;
        timeout(wait_ms);
        int key = is_quitting ? ERR : getch();
        if (key != ERR)
            take_key(self, key);
        else if (!is_quitting && g_get_monotonic_time() - now_us < 1000)
            napms(MIN(wait_ms, 100));
        if (!isatty(STDOUT_FILENO)) /* it was hung up, and the signal is ignored */
            return;
    }
}

/* Numbers keep the locale "C". */
gboolean rls_terminal_watch(const char *folder, const char *run)
{
    setlocale(LC_CTYPE, "");
    sigaction(SIGINT, &(struct sigaction){.sa_handler = quit}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = quit}, NULL);
    SCREEN *device = newterm(NULL, stdout, stdin);
    const char *can_move = device ? tigetstr("cup") : NULL;
    if (can_move) {
        Terminal self = {folder, run ? rls_watched_run_new(run) : NULL,
                         .is_ascii = !g_str_equal(nl_langinfo(CODESET), "UTF-8")};
        cbreak();
        noecho();
        keypad(stdscr, TRUE);
        set_escdelay(ESCAPE_MS);
        curs_set(0);
        choose_inks(&self);
        if (!self.run)
            search(&self);
        watch(&self);
        drop_snapshot(&self);
        g_clear_pointer(&self.run, rls_watched_run_free);
        g_clear_error(&self.search_error);
        g_free(self.chosen_key);
    }
    if (device) {
        endwin();
        delscreen(device);
    }
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    return can_move != NULL;
}
