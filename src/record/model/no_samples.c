// Finds the cause of an empty recording in what the recorder has seen.
#include "record/model/no_samples.h"

#include "process/clock.h"

// About this much goes to starting a program, before any sampler has it.
#define START_UP_NS (10 * TK_MS)

char *tk_explain_no_samples(const struct tk_recording *recording)
{
	const struct tk_profile *profile = recording->profile;
	if (recording->paused)
		return tk_strdup("the recording was paused; SIGUSR1 to tokay resumes it");
	if (!profile->processes.count)
		return tk_strdup("no process was recorded");
	int64_t cpu_ns = recording->family.recorded_ns + (int64_t)profile->quality.missed_ns;
	bool is_brief = cpu_ns < START_UP_NS + 2 * recording->tick_ns;
	if (is_brief && recording->has_survivors)
		return tk_strdup("the command ended before its children did any work; "
				 "--wait-children stays for them");
	if (is_brief)
		return tk_strdup(
			"the program used too little CPU time; give it more work, or raise "
			"--rate");
	if (recording->was_paused)
		return tk_strdup("the program did its work while the recording was paused");
	if (profile->quality.lost || profile->quality.throttled)
		return tk_strdup("all were lost, or the kernel throttled them");
	for (size_t i = 0; i < profile->processes.count; i++) {
		const struct tk_process *process = &profile->processes.items[i];
		if (!process->sampler.i && process->no_agent_reason.i)
			return tk_format("%s could not be sampled: %s",
					 tk_string(profile, process->name),
					 tk_string(profile, process->no_agent_reason));
	}
	return tk_format("the program used %.0f ms of CPU time, but no sampler could see it%s",
			 (double)cpu_ns / TK_MS,
			 recording->warned.entries.count
				 ? ", for the reasons above"
				 : ": it was in the kernel, or in very short threads");
}
