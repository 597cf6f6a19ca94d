// Gives the functions in Interposing/Apple the names of the Swift API that they replace.
//
// Each alias only jumps, so the function must take and return exactly what the original does. Declared
// under the system's own name, it would also have to repeat every attribute of each SDK.
//
// The jump goes through a pointer that is looked up at launch. Xcode may build this target as a framework
// of its own, which cannot be linked against the Swift target that depends on it.

#include "internal.h"

#ifndef REACHES_LIBRARIES

#ifdef __APPLE__
#define LABEL(name) "\"_" name "\""
#define POINTER(ours) "Lpointer_" #ours
#define PICK(on_apple, on_linux) on_apple
#define FUNCTION(name) ""
#else
#define LABEL(name) "\"" name "\""
#define POINTER(ours) ".Lpointer_" #ours
#define PICK(on_apple, on_linux) on_linux
#define FUNCTION(name) ".type " LABEL(name) ", %function\n"
#endif

#ifdef __aarch64__
#define JUMP(pointer) PICK("adrp x16, " pointer "@PAGE\nldr x16, [x16, " pointer "@PAGEOFF]", "adrp x16, " pointer "\nldr x16, [x16, :lo12:" pointer "]") "\nbr x16"
#else
#define JUMP(pointer) "jmp *" pointer "(%rip)"
#endif

/// Each alias adds one of these to the table. `names` holds our name and then the system's.
typedef struct {
  void *pointer;
  char names[];
} alias;

__attribute__((visibility("hidden"))) extern char us_alias_table[];
__asm__(".data\n.p2align 3\n.globl " LABEL("us_alias_table") "\n" PICK(".private_extern ", ".hidden ") LABEL("us_alias_table") "\n"
        LABEL("us_alias_table") ":\n.text");

#define ALIAS(ours, name) LABELED_ALIAS(ours, ours, name)
/// Several aliases can lead to one function of ours, if each has a label of its own.
#define LABELED_ALIAS(label, ours, name)                                                                  \
  __asm__(".data\n" POINTER(label) ":\n.quad 0\n.asciz \"" #ours "\"\n.asciz \"" name "\"\n.p2align 3\n" \
          ".text\n.globl " LABEL(name) "\n" FUNCTION(name) ".p2align 2\n" LABEL(name) ":\n" JUMP(POINTER(label)));

// Linux has these only to run the tests in Apple's ways.
#define EITHER(ours, on_apple, on_linux) ALIAS(ours, PICK(on_apple, on_linux))

// MARK: Dispatch

EITHER(upper_queue_async,
       "$sSo17OS_dispatch_queueC8DispatchE5async5group3qos5flags7executeySo0a1_b1_F0CSg_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF",
       "$s8Dispatch0A5QueueC5async5group3qos5flags7executeyAA0A5GroupCSg_AA0A3QoSVAA0A13WorkItemFlagsVyyYbXBtF")
EITHER(upper_queue_async_item,
       "$sSo17OS_dispatch_queueC8DispatchE5async7executeyAC0D8WorkItemC_tF",
       "$s8Dispatch0A5QueueC5async7executeyAA0A8WorkItemC_tF")
EITHER(upper_queue_async_group_item,
       "$sSo17OS_dispatch_queueC8DispatchE5async5group7executeySo0a1_b1_F0C_AC0D8WorkItemCtF",
       "$s8Dispatch0A5QueueC5async5group7executeyAA0A5GroupC_AA0A8WorkItemCtF")
EITHER(upper_queue_after,
       "$sSo17OS_dispatch_queueC8DispatchE10asyncAfter8deadline3qos5flags7executeyAC0D4TimeV_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF",
       "$s8Dispatch0A5QueueC10asyncAfter8deadline3qos5flags7executeyAA0A4TimeV_AA0A3QoSVAA0A13WorkItemFlagsVyyYbXBtF")
EITHER(upper_queue_after_item,
       "$sSo17OS_dispatch_queueC8DispatchE10asyncAfter8deadline7executeyAC0D4TimeV_AC0D8WorkItemCtF",
       "$s8Dispatch0A5QueueC10asyncAfter8deadline7executeyAA0A4TimeV_AA0A8WorkItemCtF")
EITHER(upper_queue_after_wall,
       "$sSo17OS_dispatch_queueC8DispatchE10asyncAfter12wallDeadline3qos5flags7executeyAC0D8WallTimeV_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF",
       "$s8Dispatch0A5QueueC10asyncAfter12wallDeadline3qos5flags7executeyAA0A8WallTimeV_AA0A3QoSVAA0A13WorkItemFlagsVyyYbXBtF")
EITHER(upper_queue_after_wall_item,
       "$sSo17OS_dispatch_queueC8DispatchE10asyncAfter12wallDeadline7executeyAC0D8WallTimeV_AC0D8WorkItemCtF",
       "$s8Dispatch0A5QueueC10asyncAfter12wallDeadline7executeyAA0A8WallTimeV_AA0A8WorkItemCtF")
EITHER(upper_queue_sync,
       "$sSo17OS_dispatch_queueC8DispatchE4sync7executexxyKXE_tKlF",
       "$s8Dispatch0A5QueueC4sync7executexxyKXE_tKlF")
EITHER(upper_queue_sync_flags,
       "$sSo17OS_dispatch_queueC8DispatchE4sync5flags7executexAC0D13WorkItemFlagsV_xyKXEtKlF",
       "$s8Dispatch0A5QueueC4sync5flags7executexAA0A13WorkItemFlagsV_xyKXEtKlF")
EITHER(upper_queue_sync_item,
       "$sSo17OS_dispatch_queueC8DispatchE4sync7executeyAC0D8WorkItemC_tF",
       "$s8Dispatch0A5QueueC4sync7executeyAA0A8WorkItemC_tF")
EITHER(upper_queue_apply,
       "$sSo17OS_dispatch_queueC8DispatchE17concurrentPerform10iterations7executeySi_ySiXEtFZ",
       "$s8Dispatch0A5QueueC17concurrentPerform10iterations7executeySi_ySiXEtFZ")
EITHER(upper_group_wait,
       "$sSo17OS_dispatch_groupC8DispatchE4waityyF",
       "$s8Dispatch0A5GroupC4waityyF")
EITHER(upper_group_wait_time,
       "$sSo17OS_dispatch_groupC8DispatchE4wait7timeoutAC0D13TimeoutResultOAC0D4TimeV_tF",
       "$s8Dispatch0A5GroupC4wait7timeoutAA0A13TimeoutResultOAA0A4TimeV_tF")
EITHER(upper_group_wait_wall,
       "$sSo17OS_dispatch_groupC8DispatchE4wait11wallTimeoutAC0dG6ResultOAC0D8WallTimeV_tF",
       "$s8Dispatch0A5GroupC4wait11wallTimeoutAA0aE6ResultOAA0A8WallTimeV_tF")
EITHER(upper_group_notify,
       "$sSo17OS_dispatch_groupC8DispatchE6notify3qos5flags5queue7executeyAC0D3QoSV_AC0D13WorkItemFlagsVSo0a1_b1_H0CyyXBtF",
       "$s8Dispatch0A5GroupC6notify3qos5flags5queue7executeyAA0A3QoSV_AA0A13WorkItemFlagsVAA0A5QueueCyyXBtF")
EITHER(upper_group_notify_item,
       "$sSo17OS_dispatch_groupC8DispatchE6notify5queue4workySo0a1_b1_F0C_AC0D8WorkItemCtF",
       "$s8Dispatch0A5GroupC6notify5queue4workyAA0A5QueueC_AA0A8WorkItemCtF")
EITHER(upper_semaphore_signal,
       "$sSo21OS_dispatch_semaphoreC8DispatchE6signalSiyF",
       "$s8Dispatch0A9SemaphoreC6signalSiyF")
EITHER(upper_semaphore_wait,
       "$sSo21OS_dispatch_semaphoreC8DispatchE4waityyF",
       "$s8Dispatch0A9SemaphoreC4waityyF")
EITHER(upper_semaphore_wait_time,
       "$sSo21OS_dispatch_semaphoreC8DispatchE4wait7timeoutAC0D13TimeoutResultOAC0D4TimeV_tF",
       "$s8Dispatch0A9SemaphoreC4wait7timeoutAA0A13TimeoutResultOAA0A4TimeV_tF")
EITHER(upper_semaphore_wait_wall,
       "$sSo21OS_dispatch_semaphoreC8DispatchE4wait11wallTimeoutAC0dG6ResultOAC0D8WallTimeV_tF",
       "$s8Dispatch0A9SemaphoreC4wait11wallTimeoutAA0aE6ResultOAA0A8WallTimeV_tF")
EITHER(upper_item_wait,
       "$s8Dispatch0A8WorkItemC4waityyFTj",
       "$s8Dispatch0A8WorkItemC4waityyF")
EITHER(upper_item_wait_time,
       "$s8Dispatch0A8WorkItemC4wait7timeoutAA0A13TimeoutResultOAA0A4TimeV_tFTj",
       "$s8Dispatch0A8WorkItemC4wait7timeoutAA0A13TimeoutResultOAA0A4TimeV_tF")
EITHER(upper_item_wait_wall,
       "$s8Dispatch0A8WorkItemC4wait11wallTimeoutAA0aF6ResultOAA0A8WallTimeV_tFTj",
       "$s8Dispatch0A8WorkItemC4wait11wallTimeoutAA0aF6ResultOAA0A8WallTimeV_tF")
EITHER(upper_item_notify,
       "$s8Dispatch0A8WorkItemC6notify3qos5flags5queue7executeyAA0A3QoSV_AA0abC5FlagsVSo012OS_dispatch_G0CyyXBtFTj",
       "$s8Dispatch0A8WorkItemC6notify3qos5flags5queue7executeyAA0A3QoSV_AA0abC5FlagsVAA0A5QueueCyyXBtF")
EITHER(upper_item_notify_item,
       "$s8Dispatch0A8WorkItemC6notify5queue7executeySo012OS_dispatch_E0C_ACtFTj",
       "$s8Dispatch0A8WorkItemC6notify5queue7executeyAA0A5QueueC_ACtF")
EITHER(upper_source_make_timer,
       "$sSo18OS_dispatch_sourceC8DispatchE15makeTimerSource5flags5queueSo0a1_b1_C6_timer_pAbCE0F5FlagsV_So0a1_b1_I0CSgtFZ",
       "$s8Dispatch0A6SourceC09makeTimerB05flags5queueAA0abD0_pAC0D5FlagsV_AA0A5QueueCSgtFZ")
EITHER(upper_source_on_event,
       "$sSo18OS_dispatch_sourceP8DispatchE15setEventHandler3qos5flags7handleryAC0D3QoSV_AC0D13WorkItemFlagsVyyXBSgtF",
       "$s8Dispatch0A14SourceProtocolPAAE15setEventHandler3qos5flags7handleryAA0A3QoSV_AA0A13WorkItemFlagsVyyXBSgtF")
EITHER(upper_source_on_event_item,
       "$sSo18OS_dispatch_sourceP8DispatchE15setEventHandler7handleryAC0D8WorkItemC_tF",
       "$s8Dispatch0A14SourceProtocolPAAE15setEventHandler7handleryAA0A8WorkItemC_tF")
EITHER(upper_source_on_cancel,
       "$sSo18OS_dispatch_sourceP8DispatchE16setCancelHandler3qos5flags7handleryAC0D3QoSV_AC0D13WorkItemFlagsVyyXBSgtF",
       "$s8Dispatch0A14SourceProtocolPAAE16setCancelHandler3qos5flags7handleryAA0A3QoSV_AA0A13WorkItemFlagsVyyXBSgtF")
EITHER(upper_source_on_cancel_item,
       "$sSo18OS_dispatch_sourceP8DispatchE16setCancelHandler7handleryAC0D8WorkItemC_tF",
       "$s8Dispatch0A14SourceProtocolPAAE16setCancelHandler7handleryAA0A8WorkItemC_tF")
EITHER(upper_source_on_registration,
       "$sSo18OS_dispatch_sourceP8DispatchE22setRegistrationHandler3qos5flags7handleryAC0D3QoSV_AC0D13WorkItemFlagsVyyXBSgtF",
       "$s8Dispatch0A14SourceProtocolPAAE22setRegistrationHandler3qos5flags7handleryAA0A3QoSV_AA0A13WorkItemFlagsVyyXBSgtF")
EITHER(upper_source_on_registration_item,
       "$sSo18OS_dispatch_sourceP8DispatchE22setRegistrationHandler7handleryAC0D8WorkItemC_tF",
       "$s8Dispatch0A14SourceProtocolPAAE22setRegistrationHandler7handleryAA0A8WorkItemC_tF")
EITHER(upper_source_data,
       "$sSo18OS_dispatch_sourceP8DispatchE4dataSuvg",
       "$s8Dispatch0A14SourceProtocolPAAE4dataSuvg")
EITHER(upper_source_resume,
       "$sSo18OS_dispatch_sourceP8DispatchE6resumeyyF",
       "$s8Dispatch0A14SourceProtocolPAAE6resumeyyF")
EITHER(upper_source_suspend,
       "$sSo18OS_dispatch_sourceP8DispatchE7suspendyyF",
       "$s8Dispatch0A14SourceProtocolPAAE7suspendyyF")
EITHER(upper_source_activate,
       "$sSo18OS_dispatch_sourceP8DispatchE8activateyyF",
       "$s8Dispatch0A14SourceProtocolPAAE8activateyyF")
EITHER(upper_source_cancel,
       "$sSo18OS_dispatch_sourceP8DispatchE6cancelyyF",
       "$s8Dispatch0A14SourceProtocolPAAE6cancelyyF")
EITHER(upper_timer_schedule,
       "$sSo24OS_dispatch_source_timerP8DispatchE8schedule8deadline9repeating6leewayyAC0E4TimeV_AC0eJ8IntervalOAKtF",
       "$s8Dispatch0A11SourceTimerPAAE8schedule8deadline9repeating6leewayyAA0A4TimeV_AA0aH8IntervalOAKtF")
EITHER(upper_timer_schedule_seconds,
       "$sSo24OS_dispatch_source_timerP8DispatchE8schedule8deadline9repeating6leewayyAC0E4TimeV_SdAC0eJ8IntervalOtF",
       "$s8Dispatch0A11SourceTimerPAAE8schedule8deadline9repeating6leewayyAA0A4TimeV_SdAA0aH8IntervalOtF")
EITHER(upper_timer_schedule_wall,
       "$sSo24OS_dispatch_source_timerP8DispatchE8schedule12wallDeadline9repeating6leewayyAC0E8WallTimeV_AC0eL8IntervalOAKtF",
       "$s8Dispatch0A11SourceTimerPAAE8schedule12wallDeadline9repeating6leewayyAA0A8WallTimeV_AA0aJ8IntervalOAKtF")
EITHER(upper_timer_schedule_wall_seconds,
       "$sSo24OS_dispatch_source_timerP8DispatchE8schedule12wallDeadline9repeating6leewayyAC0E8WallTimeV_SdAC0eL8IntervalOtF",
       "$s8Dispatch0A11SourceTimerPAAE8schedule12wallDeadline9repeating6leewayyAA0A8WallTimeV_SdAA0aJ8IntervalOtF")

ALIAS(upper_precondition, "$s8Dispatch25_dispatchPreconditionTestySbAA0A9PredicateOF")

// MARK: Tasks

ALIAS(upper_task_cancel, "$sScT6cancelyyF")

// MARK: Clocks

ALIAS(upper_dispatch_now, "$s8Dispatch0A4TimeV3nowACyFZ")
ALIAS(upper_dispatch_wall_now, "$s8Dispatch0A8WallTimeV3nowACyFZ")
ALIAS(upper_clock_now, "$ss5ClockP3now7InstantQzvgTj")
ALIAS(upper_clock_measure, "$ss5ClockPsE7measurey8DurationQzyyKXEKF")
ALIAS(upper_continuous_now, "$ss15ContinuousClockV3nowAB7InstantVvg")
ALIAS(upper_continuous_static_now, "$ss15ContinuousClockV3nowAB7InstantVvgZ")
ALIAS(upper_continuous_instant_now, "$ss15ContinuousClockV7InstantV3nowADvgZ")
ALIAS(upper_suspending_now, "$ss15SuspendingClockV3nowAB7InstantVvg")
ALIAS(upper_suspending_static_now, "$ss15SuspendingClockV3nowAB7InstantVvgZ")
ALIAS(upper_suspending_instant_now, "$ss15SuspendingClockV7InstantV3nowADvgZ")
EITHER(upper_date_init,
       "$s10Foundation4DateVACycfC",
       "$s20FoundationEssentials4DateVACycfC")
EITHER(upper_date_now,
       "$s10Foundation4DateV3nowACvgZ",
       "$s20FoundationEssentials4DateV3nowACvgZ")
EITHER(upper_date_init_since_now,
       "$s10Foundation4DateV20timeIntervalSinceNowACSd_tcfC",
       "$s20FoundationEssentials4DateV20timeIntervalSinceNowACSd_tcfC")
EITHER(upper_date_since_now,
       "$s10Foundation4DateV20timeIntervalSinceNowSdvg",
       "$s20FoundationEssentials4DateV20timeIntervalSinceNowSdvg")
EITHER(upper_date_since_reference,
       "$s10Foundation4DateV026timeIntervalSinceReferenceB0SdvgZ",
       "$s20FoundationEssentials4DateV026timeIntervalSinceReferenceC0SdvgZ")
EITHER(upper_calendar_today,
       "$s10Foundation8CalendarV13isDateInTodayySbAA0D0VF",
       "$s20FoundationEssentials8CalendarV13isDateInTodayySbAA0E0VF")
EITHER(upper_calendar_yesterday,
       "$s10Foundation8CalendarV17isDateInYesterdayySbAA0D0VF",
       "$s20FoundationEssentials8CalendarV17isDateInYesterdayySbAA0E0VF")
EITHER(upper_calendar_tomorrow,
       "$s10Foundation8CalendarV16isDateInTomorrowySbAA0D0VF",
       "$s20FoundationEssentials8CalendarV16isDateInTomorrowySbAA0E0VF")

// MARK: The device

EITHER(upper_date_formatted,
       "$s10Foundation4DateV9formattedSSyF",
       "$s20FoundationEssentials4DateV0A20InternationalizationE9formattedSSyF")
EITHER(upper_date_formatted_in_styles,
       "$s10Foundation4DateV9formatted4date4timeSSAC11FormatStyleV0bG0V_AH04TimeG0VtF",
       "$s20FoundationEssentials4DateV0A20InternationalizationE9formatted4date4timeSSAcDE11FormatStyleV0cI0V_AI04TimeI0VtF")
EITHER(upper_date_time_style,
       "$s10Foundation11FormatStylePA2A4DateVABVRszrlE8dateTimeAFvgZ",
       "$s20FoundationEssentials11FormatStyleP0A20InternationalizationAA4DateVADEABVRszrlE8dateTimeAGvgZ")
EITHER(upper_integer_formatted,
       "$sSz10FoundationE9formattedSSyF",
       "$sSz30FoundationInternationalizationE9formattedSSyF")
EITHER(upper_floating_point_formatted,
       "$sSB10FoundationE9formattedSSyF",
       "$sSB30FoundationInternationalizationE9formattedSSyF")
EITHER(upper_url_temporary,
       "$s10Foundation3URLV18temporaryDirectoryACvgZ",
       "$s20FoundationEssentials3URLV18temporaryDirectoryACvgZ")
EITHER(upper_url_home,
       "$s10Foundation3URLV13homeDirectoryACvgZ",
       "$s20FoundationEssentials3URLV13homeDirectoryACvgZ")

#ifdef __APPLE__
ALIAS(upper_url_documents, "$s10Foundation3URLV18documentsDirectoryACvgZ")
ALIAS(upper_url_library, "$s10Foundation3URLV16libraryDirectoryACvgZ")
ALIAS(upper_url_caches, "$s10Foundation3URLV15cachesDirectoryACvgZ")
ALIAS(upper_url_application_support, "$s10Foundation3URLV27applicationSupportDirectoryACvgZ")

ALIAS(upper_timer_publish,
      "$sSo7NSTimerC10FoundationE7publish5every9tolerance2on2in7optionsAbCE14TimerPublisherCSd_SdSgSo9NSRunLoopCSo0kL4ModeaAnCE16SchedulerOptionsVSgtFZ")

// These differ from the usual functions only in the thread that they may use, or in `Sendable`.
LABELED_ALIAS(wait, upper_queue_sync, "$sSo17OS_dispatch_queueC8DispatchE12asyncAndWait7executexxyKXE_tKlF")
LABELED_ALIAS(wait_flags, upper_queue_sync_flags,
              "$sSo17OS_dispatch_queueC8DispatchE12asyncAndWait5flags7executexAC0D13WorkItemFlagsV_xyKXEtKlF")
LABELED_ALIAS(wait_item, upper_queue_sync_item, "$sSo17OS_dispatch_queueC8DispatchE12asyncAndWait7executeyAC0D8WorkItemC_tF")
LABELED_ALIAS(unsafe, upper_queue_async,
              "$sSo17OS_dispatch_queueC8DispatchE11asyncUnsafe5group3qos5flags7executeySo0a1_b1_G0CSg_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF")
LABELED_ALIAS(unsafe_after, upper_queue_after,
              "$sSo17OS_dispatch_queueC8DispatchE16asyncAfterUnsafe8deadline3qos5flags7executeyAC0D4TimeV_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF")
LABELED_ALIAS(unsafe_after_wall, upper_queue_after_wall,
              "$sSo17OS_dispatch_queueC8DispatchE16asyncAfterUnsafe12wallDeadline3qos5flags7executeyAC0D8WallTimeV_AC0D3QoSVAC0D13WorkItemFlagsVyyXBtF")
#endif

// An empty name ends the table.
__asm__(".data\n.quad 0, 0\n.text");

void us_bind_aliases(void *(*find)(const char *name)) {
  for (alias *each = (alias *)us_alias_table; *each->names;) {
    const char *system_name = each->names + strlen(each->names) + 1;
    // With the system's own function in its place, the probe of a missing one fails by name.
    each->pointer = find(each->names) ?: us_system_function(system_name);
    each = (alias *)((uintptr_t)(system_name + strlen(system_name) + 1 + 7) & -8);
  }
}

#ifndef __APPLE__
static void *find_in_process(const char *name) { return dlsym(RTLD_DEFAULT, name); }
__attribute__((constructor)) static void bind_aliases(void) { us_bind_aliases(find_in_process); }
#endif

#endif
