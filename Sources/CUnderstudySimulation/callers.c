// Tells whose code made a call, and finds the system's own functions.
#include "internal.h"

// `dlsym` searches from its caller's image. After a tail call that could be the Swift target's, and not this one.
__attribute__((disable_tail_calls)) void *us_system_function(const char *symbol) {
#if (__has_feature(thread_sanitizer) || __has_feature(address_sanitizer)) && defined(__linux__)
  // A sanitizer replaces many of these functions too, and must still see every call.
  char name[256] = "__interceptor_";
  for (size_t from = 0, to = sizeof "__interceptor_" - 1; symbol[from] && to < 255;) name[to++] = symbol[from++];
  void *interceptor = dlsym(RTLD_DEFAULT, name);
  if (interceptor) return interceptor;
#endif
#if defined(__GLIBC__) && defined(__x86_64__)
  // Without a version, an older C library gives the conditions that it had before 2003.
  void *versioned = symbol[0] == 'p' ? dlvsym(RTLD_NEXT, symbol, "GLIBC_2.3.2") : NULL;
  if (versioned) return versioned;
#endif
  return dlsym(RTLD_NEXT, symbol);
}

const char *us_image_of(const void *address, uintptr_t *start) {
  Dl_info image;
  if (!dladdr(address, &image)) return NULL;
  *start = (uintptr_t)image.dli_fbase;
  return image.dli_fname;
}

static void **top_of_stack(void) {
  static _Thread_local void **top;
  if (top) return top;
#ifdef __linux__
  pthread_attr_t attributes;
  void *bottom = NULL;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes)) return NULL;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return top = (void **)((char *)bottom + size);
#else
  return top = pthread_get_stackaddr_np(pthread_self());
#endif
}

enum { DEPTH = sizeof(((us_call_stack *)0)->addresses) / sizeof(void *) };

// The last frame that it reads may be no frame at all, and lie anywhere on the stack.
__attribute__((no_sanitize("address"))) us_call_stack us_follow_frames(void **frame) {
  void **top = top_of_stack(), **below = __builtin_frame_address(0);
  us_call_stack stack;
  stack.count = 0;
  // Code that keeps no frame pointer ends the list early.
  while (stack.count < DEPTH && frame > below && frame + 2 <= top && (uintptr_t)frame % 8 == 0) {
    stack.addresses[stack.count++] = frame[1];
    // An async function marks its frame in the highest bits.
    below = frame, frame = (void **)((uintptr_t)frame[0] << 8 >> 8);
  }
  return stack;
}

#ifdef REACHES_LIBRARIES
#include <link.h>
#include <unwind.h>

typedef enum { OTHER, APP, RUNTIME, DISPATCH, DISPATCH_OVERLAY, FOUNDATION } image_kind;
static struct { uintptr_t start, end; image_kind kind; } images[64];
static int image_count;
static size_t system_folder_length;
static const char *system_folder;

static int add_image(struct dl_phdr_info *image, size_t size, void *unused) {
  const char *path = image->dlpi_name, *name = strrchr(path, '/') ? strrchr(path, '/') : path;
  bool is_systems = !strncmp(path, system_folder, system_folder_length) || !strncmp(path, "/lib", 4) ||
                    !strncmp(path, "/usr/lib", 8) || strstr(name, "linux-vdso");
  image_kind kind = !is_systems ? APP
                    : strstr(name, "libswiftDispatch") ? DISPATCH_OVERLAY
                    : strstr(name, "libdispatch") ? DISPATCH
                    : strstr(name, "libFoundation.") ? FOUNDATION
                    : strstr(name, "libswift") || strstr(name, "c++") || strstr(name, "ICU") ? RUNTIME
                    : OTHER;
  for (int index = 0; kind != OTHER && index < image->dlpi_phnum && image_count < 64; index++) {
    const ElfW(Phdr) *segment = &image->dlpi_phdr[index];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
    uintptr_t start = image->dlpi_addr + segment->p_vaddr;
    images[image_count++] = (__typeof__(images[0])){start, start + segment->p_memsz, kind};
  }
  return 0;
}

__attribute__((constructor(101))) static void list_images(void) {
  uintptr_t start;
  system_folder = us_image_of(dlsym(RTLD_NEXT, "swift_once"), &start) ?: "/usr/lib/";
  system_folder_length = strrchr(system_folder, '/') - system_folder;
  dl_iterate_phdr(add_image, NULL);
}

static image_kind kind_of(const void *code) {
  for (int index = 0; index < image_count; index++) {
    if ((uintptr_t)code >= images[index].start && (uintptr_t)code < images[index].end) return images[index].kind;
  }
  return OTHER;
}

bool us_is_app(const void *code) { return kind_of(code) == APP; }
bool us_is_runtime(const void *code) { return kind_of(code) == RUNTIME; }
bool us_is_dispatch(const void *code) { return kind_of(code) == DISPATCH; }
bool us_is_dispatch_overlay(const void *code) { return kind_of(code) == DISPATCH_OVERLAY; }
bool us_is_foundation(const void *code) { return kind_of(code) == FOUNDATION; }

#ifdef __x86_64__
enum { FRAME_REGISTER = 6 };
#else
enum { FRAME_REGISTER = 29 };
#endif

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *pointer) {
  us_call_stack *stack = pointer;
  void *address = (void *)_Unwind_GetIP(frame);
  // The frames before the noted caller's are this package's own.
  if (stack->count || address == stack->addresses[0]) stack->addresses[stack->count++] = address;
  if (!stack->count || kind_of(address) != APP) return stack->count == DEPTH ? _URC_END_OF_STACK : _URC_NO_REASON;
  // Each frame is slow to find in this way, and the app's have frame pointers.
  us_call_stack rest = us_follow_frames((void **)_Unwind_GetGR(frame, FRAME_REGISTER));
  for (int index = 0; index < rest.count && stack->count < DEPTH; index++) stack->addresses[stack->count++] = rest.addresses[index];
  return _URC_END_OF_STACK;
}

us_call_stack us_callers(void) {
  us_call_stack stack = us_follow_frames(us_own.frame);
  if (!stack.count || kind_of(stack.addresses[0]) != DISPATCH_OVERLAY) return stack;
  // Dispatch's Swift API keeps no frame pointers, so its caller must be found with the unwind tables.
  static _Thread_local struct { unsigned long call; us_call_stack stack; } last;
  if (last.call != us_own.calls || last.stack.addresses[0] != stack.addresses[0]) {
    last = (__typeof__(last)){us_own.calls, {0, {stack.addresses[0]}}};
    OUTSIDE(_Unwind_Backtrace(note_frame, &last.stack));
  }
  return last.stack.count ? last.stack : stack;
}

/// Looking a symbol up takes as long as a thousand locks, so the answers are kept.
static const char *symbol_at(void *code) {
  static struct { void *code; const char *symbol; } known[4096];
  static _Atomic bool is_busy;
  size_t slot = (uintptr_t)code % 4093;
  us_spin(&is_busy);
  while (slot < (uintptr_t)code % 4093 + 3 && known[slot].code && known[slot].code != code) slot++;
  const char *symbol = known[slot].code == code ? known[slot].symbol : NULL;
  is_busy = false;
  if (symbol) return symbol;
  Dl_info found;
  symbol = dladdr(code, &found) && found.dli_sname ? found.dli_sname : "";
  us_spin(&is_busy);
  known[slot].code = code, known[slot].symbol = symbol;
  is_busy = false;
  return symbol;
}

bool us_is_called_from(const char *text, int depth) {
  us_call_stack stack = us_callers();
  for (int index = 0; index < stack.count && index < depth && !us_is_app(stack.addresses[index]); index++) {
    if (strstr(symbol_at(stack.addresses[index]), text)) return true;
  }
  return false;
}

bool us_is_called_by_app(void) {
  us_call_stack stack = us_callers();
  for (int index = 0; index < stack.count; index++) {
    image_kind kind = kind_of(stack.addresses[index]);
    // Dispatch's own calls, as when it wakes a thread of its pool, come with its locks held.
    if (kind == APP || kind == RUNTIME || kind == DISPATCH) return kind == APP;
    if (kind == DISPATCH_OVERLAY) continue;
    const char *symbol = symbol_at(stack.addresses[index]);
    // `withLock` comes by way of a protocol's witness, which has no name.
    if (*symbol && !strstr(symbol, "Foundation6NSLockC") && !strstr(symbol, "Foundation15NSRecursiveLockC") &&
        !strstr(symbol, "Foundation11NSConditionC") && !strstr(symbol, "Foundation15NSConditionLockC")) break;
  }
  return false;
}
#else
us_call_stack us_callers(void) { return us_follow_frames(us_own.frame); }

// Only the app calls the replacements.
bool us_is_app(const void *code) { return true; }
bool us_is_runtime(const void *code) { return false; }
bool us_is_dispatch(const void *code) { return false; }
bool us_is_called_from(const char *text, int depth) { return false; }
bool us_is_called_by_app(void) { return true; }
#endif
