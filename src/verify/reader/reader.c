#include "mbplan/verify/reader/reader.h"

static void clear_question(void *element)
{
    MbQuestion *question = element;
    g_clear_pointer(&question->statements, g_ptr_array_unref);
    g_free(question->doing);
}

MbReader *mb_reader_new(MbReader reader)
{
    reader.questions = mb_array_new(sizeof(MbQuestion), clear_question);
    return g_memdup2(&reader, sizeof reader);
}

void mb_reader_free(MbReader *reader)
{
    g_clear_pointer(&reader->warehouse, mb_warehouse_free);
    g_array_unref(reader->questions);
    g_clear_error(&reader->obstacle);
    g_free(reader);
}

void mb_reader_ask(MbReader *reader, MbQuestion question)
{
    g_array_append_val(reader->questions, question);
}

bool mb_reader_send(MbReader *reader)
{
    const MbQuestion *fatal = NULL;
    bool ok = reader->send(reader, &fatal);
    g_array_set_size(reader->questions, 0);
    return ok;
}

bool mb_reader_send_each(MbReader *reader, GError **error)
{
    const MbQuestion *fatal = NULL;
    reader->send(reader, &fatal);
    if (fatal != NULL) {
        g_propagate_error(error, g_error_copy(*fatal->error));
    }
    g_array_set_size(reader->questions, 0);
    return fatal == NULL;
}

bool mb_question_deliver(const MbQuestion *question, MbAnswer *answer, const GError *failure)
{
    bool ok = failure == NULL && question->receive(question, answer, question->error);
    if (failure != NULL) {
        g_propagate_error(question->error, g_error_copy(failure));
    }
    if (ok && question->successes != NULL) {
        ++*question->successes;
    }
    if (!ok && question->doing != NULL) {
        g_prefix_error(question->error, "%s: ", question->doing);
    }
    mb_lookup_clear(&answer->lookup);
    g_clear_pointer(&answer->columns, g_array_unref);
    g_clear_pointer(&answer->rows, mb_rows_free);
    return ok;
}
