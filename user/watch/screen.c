#include "watch/screen.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, no cursor and no wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

/* INT, TERM and HUP end the watch in good order, which gives the screen back. */
static const int other_endings[] = { SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,	 SIGFPE,  SIGILL, SIGSYS,
				     SIGTRAP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGTSTP };

/* Global, for the signal handlers. */
static struct termios original;
static struct worker *volatile wanted_by;
static atomic_bool taken;

static bool in_foreground(void)
{
	return tcgetpgrp(STDOUT_FILENO) == getpgrp();
}

bool screen_available(void)
{
	return isatty(STDOUT_FILENO) && getenv("TERM") && !streq(getenv("TERM"), "dumb") &&
	       in_foreground();
}

static void send_codes(const char *codes)
{
	if (write(STDOUT_FILENO, codes, strlen(codes)) < 0)
		return;
}

static void take_over(void)
{
	struct termios raw = original;

	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_iflag &= ~IXON;
	raw.c_cc[VMIN] = raw.c_cc[VTIME] = 0;
	if (!in_foreground() || atomic_exchange(&taken, true))
		return;
	tcsetattr(STDOUT_FILENO, TCSANOW, &raw);
	send_codes(ENTER);
}

static bool restore_modes(void)
{
	if (!atomic_exchange(&taken, false))
		return false;
	tcsetattr(STDOUT_FILENO, TCSANOW, &original);
	return true;
}

static void give_back(void)
{
	if (restore_modes())
		send_codes(LEAVE);
}

static void set_handler(int number, void (*handler)(int))
{
	sigaction(number,
		  &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART | SA_NODEFER },
		  NULL);
}

static void on_redraw(int number)
{
	struct worker *painter = wanted_by;
	int saved = errno;

	if (painter && number != SIGWINCH)
		take_over();
	if (painter)
		worker_wake(painter);
	errno = saved;
}

static void on_ending(int number)
{
	give_back();
	set_handler(number, SIG_DFL);
	raise(number);
	/* That was Ctrl-Z, and we are back. */
	set_handler(number, on_ending);
	on_redraw(SIGCONT);
}

void screen_enter(struct worker *painter)
{
	tcgetattr(STDOUT_FILENO, &original);
	wanted_by = painter;
	atexit(give_back);
	array_each(number, other_endings) {
		struct sigaction before;

		if (sigaction(*number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			set_handler(*number, on_ending);
	}
	set_handler(SIGWINCH, on_redraw);
	set_handler(SIGCONT, on_redraw);
	take_over();
}

const char *screen_leave(void)
{
	wanted_by = NULL;
	return restore_modes() ? LEAVE : "";
}

bool screen_taken(void)
{
	return taken;
}

int screen_keyboard(void)
{
	return taken && isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
}

void screen_size(int *rows, int *columns)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	*rows = size.ws_row ?: 24;
	*columns = size.ws_col ?: 80;
}
