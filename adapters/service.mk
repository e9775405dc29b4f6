# For the C library's base64 routines. Newer ASans intercept them, and it would then seem unneeded.
LDLIBS += -Wl,--push-state,--no-as-needed -lresolv -Wl,--pop-state
