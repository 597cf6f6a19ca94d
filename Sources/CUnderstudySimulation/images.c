// Has a host app and its dynamic frameworks call the replacements too, on Apple's systems.
//
// An image calls another's functions through pointers. Each that leads into the system, and whose
// function this package defines, is pointed here. The system's own images are never changed.

#include "internal.h"

// The parts of Mach-O that are read. They are declared here so that any system can test the reading.
typedef struct { uint32_t magic, processor[2], kind, command_count, size, flags, unused; } image_header;
typedef struct { uint32_t kind, size; } command;
typedef struct { command header; char name[16]; uint64_t address, size, offset, file_size; uint32_t rights[2], section_count, flags; } segment;
typedef struct { char name[16], segment[16]; uint64_t address, size; uint32_t unused[4], flags, first_import, rest[2]; } section;
typedef struct { command header; uint32_t offset, count, names; } symbol_table;
typedef struct { command header; uint32_t unused[12], imports; } import_table;
typedef struct { command header; uint32_t path; } library;
typedef struct { uint32_t name; uint8_t kind, section; uint16_t details; uint64_t value; } symbol;

enum { SYMBOLS = 0x2, IMPORTS = 0xB, LIBRARY = 0xC, WEAK_LIBRARY = 0x18, SEGMENT = 0x19, EXPORTED_LIBRARY = 0x1F, UPWARD_LIBRARY = 0x23 };
enum { POINTERS = 0x6, LAZY_POINTERS = 0x7, NO_SYMBOL = 0xC0000000, IN_SHARED_CACHE = 0x80000000 };

#define EACH_COMMAND(image, each) \
  for (const command *each = (void *)(image + 1); (char *)each < (char *)(image + 1) + image->size; each = (void *)((char *)each + each->size))

static bool begins(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

bool us_is_systems_path(const char *path) {
  // Xcode copies the test frameworks, and libraries for old systems, into the app.
  static const char *const names[] = {"XCTest", "XCTAutomation", "XCUIAutomation", "XCUnit", "libXCTest", "xctest",
                                      "_Testing_", "lib_Testing", "libTesting.", "swiftpm-", "libswift", "libclang_rt"};
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
    if (begins(name, names[index])) return true;
  }
  return !strcmp(name, "Testing") || begins(path, "/usr/lib/") || begins(path, "/System/") || strstr(path, "/RuntimeRoot/") ||
         strstr(path, ".app/Contents/Developer/");
}

void us_visit_system_imports(const void *header, void (*visit)(const char *name, void **pointer)) {
  const image_header *image = header;
  const symbol_table *symbols = NULL;
  const import_table *imports = NULL;
  bool is_systems[256] = {0};
  uintptr_t slide = 0, file = 0, library_count = 0;
  EACH_COMMAND(image, each) {
    uint8_t kind = each->kind;
    const segment *part = (void *)each;
    if (kind == SYMBOLS) symbols = (void *)each;
    if (kind == IMPORTS) imports = (void *)each;
    if (kind == SEGMENT && !strcmp(part->name, "__TEXT")) slide = (uintptr_t)image - part->address;
    if (kind == SEGMENT && !strcmp(part->name, "__LINKEDIT")) file = slide + part->address - part->offset;
    if ((kind == LIBRARY || kind == WEAK_LIBRARY || kind == EXPORTED_LIBRARY || kind == UPWARD_LIBRARY) && library_count < 253) {
      is_systems[++library_count] = us_is_systems_path((char *)each + ((library *)each)->path);
    }
  }
  if (!symbols || !imports || !file) return;
  EACH_COMMAND(image, each) {
    const segment *part = (void *)each;
    for (uint32_t number = 0; each->kind == SEGMENT && number < part->section_count; number++) {
      const section *table = (section *)(part + 1) + number;
      if ((uint8_t)table->flags != POINTERS && (uint8_t)table->flags != LAZY_POINTERS) continue;
      for (size_t index = 0; index < table->size / sizeof(void *); index++) {
        uint32_t place = ((uint32_t *)(file + imports->imports))[table->first_import + index];
        const symbol *import = place & NO_SYMBOL ? NULL : (symbol *)(file + symbols->offset) + place;
        // The high byte of an import's details counts its library. Each name begins with an underscore.
        if (!import || import->section || !is_systems[import->details >> 8]) continue;
        visit((char *)file + symbols->names + import->name + 1, (void **)(slide + table->address) + index);
      }
    }
  }
}

#ifdef __APPLE__

#include <mach-o/dyld.h>
#include <mach-o/nlist.h>
#include <mach/mach.h>

_Static_assert(sizeof(image_header) == sizeof(struct mach_header_64) && sizeof(segment) == sizeof(struct segment_command_64) &&
                   sizeof(section) == sizeof(struct section_64) && sizeof(symbol) == sizeof(struct nlist_64), "not Mach-O's");

// As a framework of its own, this target is linked without Swift's driver. It needs these libraries both to
// link, and to find the system's own functions, which `dlsym` looks for only in an image's dependencies.
__asm__(".linker_option \"-framework\", \"Foundation\"\n.linker_option \"-lobjc\"\n"
        ".linker_option \"-lswiftCore\"\n.linker_option \"-lswift_Concurrency\"");

// The linker drops such a library unless something in it is used.
extern double NSFoundationVersionNumber;
__attribute__((used)) static double *const use_of_foundation = &NSFoundationVersionNumber;

/// The images of this target and of the Swift target. They are the same unless each is a framework.
static void *own_image, *swift_image;
static uintptr_t own_start;
static const char *_Atomic first_failure;

/// The start and end of the code of each of the app's images.
static struct { uintptr_t start, end; } app_code[1024];
static _Atomic int app_count;

bool us_is_in_app_image(const void *code) {
  for (int index = 0; index < app_count; index++) {
    if ((uintptr_t)code >= app_code[index].start && (uintptr_t)code < app_code[index].end) return true;
  }
  return false;
}

static void *open_image_of(const void *address, uintptr_t *start) {
  const char *path = address ? us_image_of(address, start) : NULL;
  return path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_FIRST) : NULL;
}

static void *find_in_process(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static void *find_ours(const char *name) {
  return dlsym(own_image, name) ?: swift_image ? dlsym(swift_image, name) : NULL;
}

static void rebind(const char *name, void **pointer) {
  void *ours = find_ours(name);
  if (!ours || *pointer == ours) return;
  vm_prot_t rights = VM_PROT_READ | VM_PROT_WRITE | VM_PROT_COPY;
  if (!vm_protect(mach_task_self(), (vm_address_t)pointer, sizeof *pointer, false, rights)) *pointer = ours;
}

static void check(const char *name, void **pointer) {
  void *ours = find_ours(name);
  if (ours && *pointer != ours) first_failure = name;
}

// The loader calls this for one image at a time.
static void add_image(const struct mach_header *header, intptr_t slide) {
  const image_header *image = (void *)header;
  uintptr_t start;
  if (image->flags & IN_SHARED_CACHE || us_is_systems_path(us_image_of(image, &start) ?: "/System/")) return;
  if (app_count == sizeof app_code / sizeof *app_code) return (void)(first_failure = "the functions of so many frameworks");
  EACH_COMMAND(image, each) {
    const segment *part = (void *)each;
    if (each->kind != SEGMENT || strcmp(part->name, "__TEXT")) continue;
    app_code[app_count].start = start, app_code[app_count].end = start + part->size;
    app_count++;
  }
  if (start != own_start) us_visit_system_imports(image, rebind);
}

// As early as this, because a static that a test makes before the first simulation must be seen.
__attribute__((constructor)) static void rebind_images(void) {
  own_image = open_image_of(rebind_images, &own_start);
  if (!own_image) return us_bind_aliases(find_in_process);
  const char *any_swift_function = "upper_queue_async";
  uintptr_t unused;
  if (!find_ours(any_swift_function)) swift_image = open_image_of(find_in_process(any_swift_function), &unused);
  us_bind_aliases(find_ours);
  _dyld_register_func_for_add_image(add_image);
}

const char *us_import_that_stays_real(void) {
  if (!own_image || !dlsym(own_image, "swift_task_switch")) return "swift_task_switch";
  for (int index = 0; index < app_count; index++) {
    if (app_code[index].start != own_start) us_visit_system_imports((void *)app_code[index].start, check);
  }
  return first_failure;
}

#else

bool us_is_in_app_image(const void *code) { return true; }
const char *us_import_that_stays_real(void) { return NULL; }

#endif
