/* An AppArmor profile of our own, named after a run directory and gone with it. */
#pragma once

/* To be freed. */
char *apparmor_profile_text(const char *name);
int apparmor_load(const char *directory);
/* Does nothing unless apparmor_load() was called for the directory. */
int apparmor_unload(const char *directory);
