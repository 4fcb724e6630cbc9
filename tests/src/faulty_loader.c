// Stands in for the Vulkan loader, and makes one call fail. wgpu and raw Vulkan both find every function through it.
//
// FAULT is "FUNCTION COUNT RESULT TIMES": that function's call of that number gives that VkResult, and so do the next
// TIMES - 1. After VK_ERROR_DEVICE_LOST every submission and wait fails too, until the device is destroyed.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_LOST = -4, SUBOPTIMAL = 1000001003 };

// None of the functions below takes more than six arguments, or any that is not a word.
typedef int32_t (*Call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
typedef void *(*Find)(void *, const char *);

// What becomes of the real call when it is said to fail. A wait still waits, so that nothing in use is destroyed.
typedef enum { SKIPPED, MADE } Real;

#define FUNCTIONS(X)                      \
    X(vkAllocateMemory, SKIPPED, 0)       \
    X(vkCreateSwapchainKHR, SKIPPED, 0)   \
    X(vkAcquireNextImageKHR, SKIPPED, 1)  \
    X(vkQueuePresentKHR, MADE, 1)         \
    X(vkQueueSubmit, SKIPPED, 1)          \
    X(vkWaitForFences, MADE, 1)           \
    X(vkWaitSemaphores, MADE, 1)          \
    X(vkDeviceWaitIdle, MADE, 1)          \
    X(vkQueueWaitIdle, MADE, 1)

static int is_lost;
static Find find_in_device;
static Call destroy_device;

static int32_t fault(const char *name, int call, int follows_loss) {
    char wanted[64];
    int first, result, times;
    if (is_lost && follows_loss) return DEVICE_LOST;
    if (sscanf(getenv("FAULT"), "%63s %d %d %d", wanted, &first, &result, &times) != 4) abort();
    if (strcmp(name, wanted) || call < first || call - first >= times) return 0;
    is_lost = result == DEVICE_LOST;
    FILE *witness = fopen("injected", "w");
    if (witness) fclose(witness);
    return result;
}

#define WRAP(name, real, follows_loss)                                                                           \
    static Call real_##name;                                                                                     \
    static int32_t faulty_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f) { \
        static int calls;                                                                                        \
        int32_t failure = fault(#name, ++calls, follows_loss);                                                   \
        int is_made = !failure || failure == SUBOPTIMAL || real == MADE;                                         \
        int32_t result = is_made ? real_##name(a, b, c, d, e, f) : 0;                                            \
        return failure ? failure : result;                                                                       \
    }
FUNCTIONS(WRAP)

static void mending_destroy_device(uintptr_t device, uintptr_t allocator) {
    is_lost = 0;
    destroy_device(device, allocator, 0, 0, 0, 0);
}

static void *faulty_find_in_device(void *device, const char *wanted) {
    void *found = find_in_device(device, wanted);
#define SWAP(name, real, follows_loss) \
    if (found && !strcmp(wanted, #name)) return real_##name = (Call)found, (void *)faulty_##name;
    FUNCTIONS(SWAP)
    if (!strcmp(wanted, "vkDestroyDevice")) return destroy_device = (Call)found, (void *)mending_destroy_device;
    return found;
}

void *vkGetInstanceProcAddr(void *instance, const char *wanted) {
    static Find find;
    if (!find) find = (Find)dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    void *found = find(instance, wanted);
    if (strcmp(wanted, "vkGetDeviceProcAddr")) return found;
    find_in_device = (Find)found;
    return (void *)faulty_find_in_device;
}
