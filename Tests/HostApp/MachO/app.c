// An app and, with KIT, its framework. Only their calls into the system may be rebound.

#include <time.h>
#include <unistd.h>

#ifdef KIT
int kit_wait(void) { return usleep(1) + (int)time(NULL); }
#else
int kit_wait(void);
unsigned (*stored(void))(unsigned) { return sleep; }
int main(void) { return kit_wait() + usleep(1) + stored()(1); }
#endif
