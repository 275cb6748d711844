#include "view/checkup_view.h"

#include "view/json.h"

enum { VERDICT_COLUMN = 17, WORDS_COLUMN = 26 };

static const struct {
    const char *word;
    enum style style;
} verdicts[] = {
    [ALLOWED] = {"yes", STYLE_GOOD},
    [LIMITED] = {"limited", STYLE_WARNING},
    [NOT_ALLOWED] = {"no", STYLE_BAD},
};

static void write_words(struct terminal *terminal, const char *words)
{
    terminal_pad_to(terminal, WORDS_COLUMN);
    terminal_write_wrapped(terminal, STYLE_PLAIN, words, WORDS_COLUMN);
    terminal_newline(terminal);
}

static void write_finding(struct terminal *terminal, const struct checkup_finding *finding)
{
    terminal_write(terminal, STYLE_HEADING, finding->title);
    terminal_pad_to(terminal, VERDICT_COLUMN);
    terminal_write(terminal, verdicts[finding->allowance].style, verdicts[finding->allowance].word);
    write_words(terminal, finding->fact);
    write_words(terminal, finding->consequence);
    /* A command is never wrapped, so that it can be copied. */
    vector_each (remedy, &finding->remedies) {
        terminal_write_right(
            terminal, STYLE_FAINT,
            remedy == finding->remedies.items ? "To allow: " : "or: ", VERDICT_COLUMN - 2);
        terminal_write(terminal, STYLE_GOOD, *remedy);
        terminal_newline(terminal);
    }
}

void checkup_view_text(struct terminal *terminal, const struct checkup *checkup)
{
    vector_each (finding, &checkup->findings)
        write_finding(terminal, finding);
    if (!checkup->events.count)
        return;
    CLEANUP(text_deinit) struct text events = {0};
    vector_each (event, &checkup->events)
        text_add_format(&events, "%s%s", events.length ? ", " : "", *event);
    terminal_write(terminal, STYLE_HEADING, "Events for -e");
    write_words(terminal, text_string(&events));
}

static json_t *json_strings(const string_vector *strings)
{
    json_t *array = json_array();
    vector_each (string, strings)
        json_array_append_new(array, json_text(*string));
    return array;
}

void checkup_view_json(struct terminal *terminal, const struct checkup *checkup)
{
    struct json_stream stream = json_stream_begin(terminal);
    json_stream_member(&stream, "sampler", json_text(checkup->sampler));
    json_stream_member(&stream, "events", json_strings(&checkup->events));
    json_stream_array(&stream, "checks");
    vector_each (finding, &checkup->findings)
        json_stream_element(&stream, json_pack("{sssssososo}", "name", finding->key, "allowed",
                                               verdicts[finding->allowance].word, "fact",
                                               json_text(finding->fact), "consequence",
                                               json_text(finding->consequence), "remedies",
                                               json_strings(&finding->remedies)));
    json_stream_end(&stream);
}
