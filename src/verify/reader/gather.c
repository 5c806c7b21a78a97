#include "gather.h"

#include "mbplan/base/array.h"

#include <pthread.h>

enum {
    STACK_BYTES = 1 << 20
};

typedef struct {
    MbReader *shared;
    MbGatheredWork work;
    void *context;

    pthread_mutex_t turn; /* Held by whichever thread runs. */
    pthread_cond_t has_paused, has_answers;
    guint running;      /* The threads that have neither ended nor sent. */
    GPtrArray *waiting; /* The MbReader of those that have sent. */
    guint sendings;
} Gathering;

static bool send_with_others(MbReader *reader, const MbQuestion **fatal)
{
    Gathering *gathering = reader->gathering;
    guint delivered = 0;
    if (reader->questions->len == 0) {
        return true;
    }
    /* A question that has a counter is another gathering's, which takes no notice of the result. */
    mb_foreach (MbQuestion, question, reader->questions) {
        question->successes = question->successes != NULL ? question->successes : &delivered;
    }
    g_ptr_array_add(gathering->waiting, reader);
    gathering->running--;
    pthread_cond_signal(&gathering->has_paused);
    for (guint sent = gathering->sendings; sent == gathering->sendings;) {
        pthread_cond_wait(&gathering->has_answers, &gathering->turn);
    }
    mb_foreach (const MbQuestion, question, reader->questions) {
        bool has_failed = question->error != NULL && *question->error != NULL;
        *fatal = *fatal == NULL && reader->is_down && has_failed ? question : *fatal;
    }
    return delivered == reader->questions->len;
}

static void *run(void *argument)
{
    Gathering *gathering = argument;
    pthread_mutex_lock(&gathering->turn);
    const MbReader *shared = gathering->shared;
    MbReader *reader =
        mb_reader_new((MbReader){send_with_others, shared->dialect, .project = shared->project,
                                 .stop = shared->stop, .asks_dbt = true, .gathering = gathering});
    gathering->work(reader, gathering->context);
    mb_reader_free(reader);
    gathering->running--;
    pthread_cond_signal(&gathering->has_paused);
    pthread_mutex_unlock(&gathering->turn);
    return NULL;
}

/* The shared reader gets copies, since it frees what it has sent. */
static void send_together(Gathering *gathering)
{
    MbReader *shared = gathering->shared;
    mb_foreach_ptr (const MbReader, reader, gathering->waiting) {
        mb_foreach (const MbQuestion, question, reader->questions) {
            MbQuestion copy = *question;
            copy.statements = copy.statements != NULL ? g_ptr_array_ref(copy.statements) : NULL;
            copy.doing = g_strdup(copy.doing);
            mb_reader_ask(shared, copy);
        }
    }
    mb_reader_send(shared);
    mb_foreach_ptr (MbReader, reader, gathering->waiting) {
        reader->is_down = mb_reader_is_down(shared);
    }
    gathering->running = gathering->waiting->len;
    gathering->sendings++;
    g_ptr_array_set_size(gathering->waiting, 0);
    pthread_cond_broadcast(&gathering->has_answers);
}

/* If the system allows fewer threads, those do all the work. */
static GArray *start_threads(Gathering *gathering, guint count)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(pthread_t));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (pthread_t thread;
         threads->len < count && pthread_create(&thread, &attributes, run, gathering) == 0;) {
        g_array_append_val(threads, thread);
    }
    pthread_attr_destroy(&attributes);
    return threads;
}

void mb_gather(MbReader *shared, guint count, MbGatheredWork work, void *context)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    Gathering gathering = {shared,
                           work,
                           context,
                           PTHREAD_MUTEX_INITIALIZER,
                           PTHREAD_COND_INITIALIZER,
                           PTHREAD_COND_INITIALIZER,
                           .waiting = waiting};
    pthread_mutex_lock(&gathering.turn);
    g_autoptr(GArray) threads = start_threads(&gathering, count > 1 ? count : 0);
    for (gathering.running = threads->len; gathering.running + waiting->len > 0;) {
        if (gathering.running > 0) {
            pthread_cond_wait(&gathering.has_paused, &gathering.turn);
        } else {
            send_together(&gathering);
        }
    }
    pthread_mutex_unlock(&gathering.turn);
    mb_foreach (const pthread_t, thread, threads) {
        pthread_join(*thread, NULL);
    }
    if (threads->len == 0) {
        work(shared, context);
    }
}
