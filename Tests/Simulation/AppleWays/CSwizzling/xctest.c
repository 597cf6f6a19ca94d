// The parts of the stand-in for Apple's XCTest that Swift cannot express. See XCTest+Swizzling.swift.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SWIFT __attribute__((swiftcall))
#define MAKE_EXPECTATION "$s6XCTest0A11ExpectationC11description4file4lineACSS_s12StaticStringVSitcfC"

SWIFT void swizzling_did_make_expectation(void *expectation);
void swizzling_await(void);

// The six words are a `String`, a `StaticString` and an `Int`.
SWIFT void *make_expectation(long, long, long, long, long, long, __attribute__((swift_context)) void *type) __asm__(MAKE_EXPECTATION);
SWIFT void *make_expectation(long a, long b, long c, long d, long e, long f, __attribute__((swift_context)) void *type) {
  void *made = ((__typeof__(&make_expectation))dlsym(RTLD_NEXT, MAKE_EXPECTATION))(a, b, c, d, e, f, type);
  swizzling_did_make_expectation(made);
  return made;
}

/// Finds a function that XCTest does not export, in the symbol table of its file.
static char *find_in_xctest(const char *name) {
  Dl_info library;
  if (!dladdr(dlsym(RTLD_NEXT, MAKE_EXPECTATION), &library)) return NULL;
  int descriptor = open(library.dli_fname, O_RDONLY);
  size_t size = lseek(descriptor, 0, SEEK_END);
  char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0), *found = NULL;
  close(descriptor);
  if (file == MAP_FAILED) return NULL;
  Elf64_Ehdr *header = (void *)file;
  Elf64_Shdr *sections = (void *)(file + header->e_shoff);
  for (Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    for (size_t index = 0; table->sh_type == SHT_SYMTAB && index < table->sh_size / sizeof(Elf64_Sym); index++) {
      Elf64_Sym *symbol = (Elf64_Sym *)(file + table->sh_offset) + index;
      if (!strcmp(file + sections[table->sh_link].sh_offset + symbol->st_name, name)) found = (char *)library.dli_fbase + symbol->st_value;
    }
  }
  munmap(file, size);
  return found;
}

// XCTest calls this function directly, so its first instructions are overwritten with a jump.
__attribute__((constructor)) static void replace_await(void) {
#ifdef __aarch64__
  const uint32_t jump[] = {0x58000050, 0xD61F0200};  // ldr x16, #8; br x16
#else
  const uint8_t jump[] = {0xFF, 0x25, 0, 0, 0, 0};  // jmp *0(%rip)
#endif
  void *target = swizzling_await;
  char *code = find_in_xctest("$s6XCTest21awaitUsingExpectationyyyyYaKcKF");
  char *page = (char *)((uintptr_t)code & -getpagesize()), *end = code + sizeof jump + sizeof target;
  if (!code || mprotect(page, end - page, PROT_READ | PROT_WRITE | PROT_EXEC)) {
    fputs("error: XCTest's awaitUsingExpectation could not be replaced.\n", stderr);
    exit(1);
  }
  memcpy(code, jump, sizeof jump);
  memcpy(code + sizeof jump, &target, sizeof target);
  __builtin___clear_cache(code, end);
  mprotect(page, end - page, PROT_READ | PROT_EXEC);
}
