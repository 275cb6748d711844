#include "sample/tracer.h"

#include "sample/footprint.h"
#include "sample/jit_tracker.h"
#include "sample/tasks.h"
#include "unwind/walk.h"

#include <stdlib.h>
#include <string.h>

enum { COPY_BUDGET = 128 << 20 };

struct traced_file {
    const struct code_file *file; /* NULL until a frame lies in it. */
    struct module *module;        /* NULL if it cannot be read. */
    struct unwinder *unwinder;    /* NULL also once it has changed. */
    uint64_t checked;             /* The last sample for which it was seen intact. */
    struct map seen; /* Offsets of frames. Only a new one makes the unwinder read the file. */
};

struct tracer {
    struct live_reader live;
    struct jit_tracker jit;
    struct map generated_rules;
    struct tasks tasks;
    VECTOR(struct traced_file) files; /* By number. */
    size_t copy_budget;
    struct footprint footprint;
    uint64_t first_time, sample_count;

    /* The walk that is under way. */
    const struct event *sample;
    struct process *process;
    walk_frames frames;
};

struct tracer *tracer_create(const struct origin *origin, struct live_reader live)
{
    struct tracer *tracer = memory_get(sizeof *tracer);
    *tracer = (struct tracer){live, {origin, live}, .copy_budget = COPY_BUDGET};
    footprint_init(&tracer->footprint);
    return tracer;
}

void tracer_destroy(struct tracer *tracer)
{
    vector_each (traced, &tracer->files) {
        if (traced->unwinder)
            unwinder_destroy(traced->unwinder);
        module_closep(&traced->module);
        map_deinit(&traced->seen);
    }
    vector_deinit(&tracer->files);
    vector_deinit(&tracer->frames);
    jit_tracker_deinit(&tracer->jit);
    map_deinit(&tracer->generated_rules);
    tasks_deinit(&tracer->tasks);
    footprint_deinit(&tracer->footprint);
    free(tracer);
}

/* A failure is not reported here: the symboliser meets it again. */
static void open_file(struct tracer *tracer, struct code_file *file, struct traced_file *traced)
{
    traced->file = file;
    if (!file->has_file)
        return;
    code_file_preserve(file, &tracer->copy_budget);
    struct image *image;
    CLEANUP(error_destroyp) struct error *error = code_file_open_image(file, &image);
    if (error)
        return;
    traced->module = module_create(image);
    traced->unwinder = unwinder_create(traced->module);
}

static struct traced_file *use_file(struct tracer *tracer, struct code_file *file)
{
    vector_fill(&tracer->files, file->number + 1);
    struct traced_file *traced = &tracer->files.items[file->number];
    if (!traced->file)
        open_file(tracer, file, traced);
    if (traced->unwinder && traced->checked != tracer->sample_count && !code_file_is_intact(file))
        unwinder_destroy(TAKE(traced->unwinder));
    traced->checked = tracer->sample_count;
    return traced;
}

static void limit_footprint(struct tracer *tracer)
{
    if (!footprint_has_grown(&tracer->footprint))
        return;
    vector_each (traced, &tracer->files)
        if (traced->module)
            image_release_pages(module_image(traced->module));
    footprint_reset(&tracer->footprint);
}

static bool locate(void *context, struct run_addr address, struct code_site *site)
{
    struct tracer *tracer = context;
    const struct mapping *mapping = address_space_find(&tracer->process->space, address);
    if (!mapping)
        return false;
    struct traced_file *traced = use_file(tracer, mapping->file);
    *site =
        (struct code_site){.owner = mapping->file->number,
                           .has_file = mapping->file->has_file,
                           .address = mapping->file->has_file ? TRACE_NO_ADDRESS : address.value};
    uint64_t offset = mapping->offset + (address.value - mapping->start.value);
    link_addr linked;
    if (traced->unwinder &&
        image_address_of_offset(module_image(traced->module), offset, &linked)) {
        site->unwinder = traced->unwinder;
        site->address = linked;
        if (!map_slot(&traced->seen, offset)->id++)
            limit_footprint(tracer);
    }
    return true;
}

static size_t read_live(void *context, struct run_addr address, void *buffer, size_t size)
{
    struct tracer *tracer = context;
    return tracer->live.read(tracer->live.context, tracer->sample, address, buffer, size);
}

static size_t read_code(void *context, struct run_addr address, void *buffer, size_t size)
{
    struct tracer *tracer = context;
    struct code_site site;
    if (!locate(tracer, address, &site) || (site.has_file && !site.unwinder))
        return 0;
    if (!site.has_file)
        return jit_tracker_read_code(&tracer->jit, tracer->process, tracer->sample, address, buffer,
                                     size);
    const struct image *image = module_image(tracer->files.items[site.owner].module);
    struct bytes code = bytes_slice(image_code_at(image, site.address), 0, size);
    if (code.size)
        memcpy(buffer, code.data, code.size);
    return code.size;
}

static enum stack_end walk(struct tracer *tracer, const struct sample_event *sample)
{
    const struct registers *registers = &sample->registers;
    struct walk_space space = {tracer, locate, read_live, read_code, &tracer->generated_rules};
    if (sample->user_chain.size)
        return walk_chain(&space, sample->user_chain, &tracer->frames);
    if (register_in(registers->known, RSP))
        return walk_stack(
            &space,
            &(struct walk_sample){.registers = *registers,
                                  .stack_start = {registers->values[RSP] - sample->red_zone},
                                  .stack = sample->stack,
                                  .time = tracer->sample->time},
            &tracer->frames);
    tracer->frames.count = 0;
    if (!registers->known)
        return sample->lacks_stack ? STACK_NOT_RECORDED : STACK_KERNEL_ONLY;
    struct code_site site;
    if (locate(tracer, (struct run_addr){registers->values[RIP]}, &site))
        vector_push(&tracer->frames, {.owner = site.owner, .address = site.address});
    return sample->lacks_stack ? STACK_NOT_RECORDED : STACK_NO_REGISTERS;
}

static void add_kernel_stack(struct trace *trace, const struct sample_event *sample)
{
    struct bytes stack = sample->kernel_stack;
    if (!stack.size)
        return;
    trace->kernel_stack = (struct bytes){
        memcpy(&trace->frames[trace->frame_count], stack.data, stack.size), stack.size};
    /* syscall leaves the address after it in rcx. The frame is in that instruction, as in a call.
     */
    const struct registers *registers = &sample->registers;
    if (trace->frame_count && trace->frames[0].address != TRACE_NO_ADDRESS &&
        register_in(registers->known, RCX) && registers->values[RCX] == registers->values[RIP])
        trace->frames[0].address--;
}

static struct trace *trace_sample(struct tracer *tracer, const struct event *event)
{
    struct process *process = tasks_process(&tracer->tasks, event->process_id);
    tracer->sample = event;
    tracer->process = process;
    tracer->sample_count++;
    enum stack_end end = walk(tracer, &event->sample);

    struct trace *trace =
        memory_zeroed(1, trace_size(tracer->frames.count, event->sample.kernel_stack));
    *trace = (struct trace){
        .nanoseconds = event->time > tracer->first_time ? event->time - tracer->first_time : 0,
        .thread = {.process_id = event->process_id,
                   .thread_id = event->thread_id,
                   .name = tasks_thread_name(process, event->thread_id),
                   .process_name = process->name},
        .metric = event->sample.metric,
        .weight = event->sample.weight ?: 1,
        .end = end,
    };
    vector_each (frame, &tracer->frames)
        trace->frames[trace->frame_count++] = (struct trace_frame){
            tracer->files.items[frame->owner].file, NULL, frame->address, frame->guessed};
    add_kernel_stack(trace, &event->sample);
    return jit_tracker_name(&tracer->jit, process, event, trace);
}

struct trace *tracer_follow(struct tracer *tracer, const struct event *event)
{
    if (!tracer->first_time)
        tracer->first_time = event->time;
    if (event->kind == EVENT_SAMPLE)
        return trace_sample(tracer, event);
    tasks_apply(&tracer->tasks, event);
    if (event->kind == EVENT_MAPPING)
        jit_tracker_see_mapping(&tracer->jit, tasks_process(&tracer->tasks, event->process_id),
                                event);
    return NULL;
}

void tracer_finish(struct tracer *tracer)
{
    jit_tracker_finish(&tracer->jit);
}

struct trace *tracer_release(struct tracer *tracer)
{
    return jit_tracker_release(&tracer->jit);
}

void tracer_add_warnings(const struct tracer *tracer, struct warnings *warnings)
{
    vector_each (traced, &tracer->files)
        if (traced->module)
            warnings_add_all(warnings, &module_image(traced->module)->warnings);
    jit_tracker_add_warnings(&tracer->jit, warnings);
}
