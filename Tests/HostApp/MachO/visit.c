// Maps a Mach-O file as the loader would, and prints the imports that would be rebound, with their addresses.

#include "internal.h"

#include <stdio.h>

static char *memory;
static uint64_t lowest;

static void print(const char *name, void **pointer) { printf("%s %lx\n", name, (char *)pointer - memory + lowest); }

int main(int count, char **arguments) {
  static char file[1 << 22];
  if (!fread(file, 1, sizeof file, fopen(arguments[1], "rb"))) return 1;
  memory = calloc(1, 4 * sizeof file);
  char *command = file + 32;
  for (uint32_t left = ((uint32_t *)file)[4]; left > 0; left--, command += ((uint32_t *)command)[1]) {
    // A segment has its name, and then its address, its size, its place in the file and its size there.
    uint64_t *numbers = (uint64_t *)(command + 24);
    if (*(uint32_t *)command != 0x19 || !numbers[3]) continue;
    if (!strcmp(command + 8, "__TEXT")) lowest = numbers[0];
    memcpy(memory + numbers[0] - lowest, file + numbers[2], numbers[3]);
  }
  us_visit_system_imports(memory, print);
  return !us_is_systems_path("/App.app/Frameworks/XCTestCore.framework/XCTestCore") ||
         !us_is_systems_path("/App.app/Frameworks/Testing.framework/Testing") ||
         us_is_systems_path("/Users/a/Library/Developer/App.app/App.debug.dylib");
}
