// Task graphs as text and as Graphviz.
#include "base/syntax/lexer.h"
#include "commands/describe/show.h"
#include "pipeline/task/define.h"
#include "pipeline/task/graph.h"
#include "session/access.h"
#include "sql/bind/disclosure.h"
#include "store/run_history.h"

// A task that the reader cannot see keeps its place, so that the others are drawn where they are.
#define HIDDEN_TASK "(hidden)"

static const char *state_of(Job *job, const Task *task) {
    const char *last = runs_last_state_name(&job->catalog, TASK_RUN, task->object->id);
    return arena_printf(job->arena, "%s, %s", task->started ? "started" : "suspended", last ? last : "never run");
}

const char *drawing_branch(Arena *arena, const char *indent, bool last, Buffer *out) {
    buffer_printf(out, "%s%s", indent, last ? "└─ " : "├─ ");
    return arena_printf(arena, "%s%s", indent, last ? "   " : "│  ");
}

static void print_branch(Job *job, const Graph *graph, int index, const char *indent, bool *shown, Buffer *out) {
    const Task *task = &graph->tasks.items[index];
    if (access_can_see(job, task->object)) {
        text_print_line(out, text_of(task->object->name));
        buffer_printf(out, shown[index] ? " (above)\n" : " [%s]%s\n", state_of(job, task),
                      index == graph->finalizer ? " finalizer" : "");
    } else {
        buffer_text(out, HIDDEN_TASK "\n");
    }
    if (shown[index]) return;
    shown[index] = true;
    FOR_EACH (child, task->children) {
        bool last = child == task->children.items + task->children.count - 1;
        print_branch(job, graph, *child, drawing_branch(job->arena, indent, last, out), shown, out);
    }
}

void graph_print_text(Job *job, const Object *task, Buffer *out) {
    Graph graph = graph_load(&job->catalog, task, false);
    bool *shown = NEW_ARRAY(job->arena, bool, graph.tasks.count);
    for (int i = 0; i < graph.tasks.count; i++)
        if (!shown[i]) print_branch(job, &graph, i, "", shown, out);
}

void drawing_node(const Object *object, const char *detail, const char *shape, Buffer *out) {
    SCOPED_BUFFER(name);
    text_print_line(&name, text_of(object->name));
    buffer_printf(out, "    n%lld [shape=%s, label=\"", (long long)object->id, shape);
    for (size_t i = 0; i < name.size; i++)
        buffer_printf(out, strchr("\"\\", name.data[i]) ? "\\%c" : "%c", name.data[i]);
    buffer_printf(out, "\\n%s\"];\n", detail);
}

typedef struct {
    Job *job;
    const Object *task;
    Map drawn; // objects, and edges
    Buffer *out;
} Lineage;

static void print_edge(Lineage *lineage, const Object *object, bool written) {
    if (!access_can_see(lineage->job, object)) return;
    int64_t edge[2] = {written ? lineage->task->id : object->id, written ? object->id : lineage->task->id};
    if (map_add(&lineage->drawn, KEY_OF(object->id)))
        drawing_node(object, KINDS[object->kind]->noun, object->kind == KIND_STREAM ? "cds" : "cylinder", lineage->out);
    if (map_add(&lineage->drawn, KEY_OF(edge)))
        buffer_printf(lineage->out, "    n%lld -> n%lld [style=dashed];\n", (long long)edge[0], (long long)edge[1]);
}

static Token take_name(Lexer *lexer, Token token, TextList *parts) {
    while (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED) {
        PUSH(lexer->arena, *parts, token.text.data);
        if (!text_is((token = lexer_next(lexer)).source, ".")) break;
        token = lexer_next(lexer);
    }
    return token;
}

// Read from the tokens, so that it covers scripts and the procedures that they call, which cannot be bound before they
// run.
static void print_uses(Lineage *lineage, const Object *owner, const char *text, int depth) {
    static const ObjectKind levels[] = {KIND_TABLE, KIND_SCHEMA, KIND_DATABASE};
    const Catalog *catalog = &lineage->job->catalog;
    Lexer lexer = {.arena = catalog->arena, .rest = text_of(text ? text : "")};
    const char *before = "", *earlier = "";
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && depth < 4;) {
        TextList parts = {0};
        if (token.kind == TOKEN_STRING) print_uses(lineage, owner, token.text.data, depth + 1);
        Token next = take_name(&lexer, token, &parts);
        const Object *scope = parts.count && parts.count <= 3
                                  ? object_ancestor(catalog, owner, KINDS[levels[parts.count - 1]]->parent)
                                  : NULL;
        for (int i = 0; scope && i < parts.count - 1; i++)
            scope = object_find(catalog, scope->id, levels[parts.count - 1 - i], parts.items[i], 0);
        bool written =
            word_in("INTO UPDATE TABLE TRUNCATE", before) || (same(before, "FROM") && same(earlier, "DELETE"));
        const Object *object = scope && (written || word_in("FROM JOIN USING ,", before))
                                   ? object_find(catalog, scope->id, KIND_TABLE, parts.items[parts.count - 1], 0)
                                   : NULL;
        if (object) print_edge(lineage, object, written);
        Objects called = scope && same(before, "CALL")
                             ? object_overloads(catalog, scope->id, KIND_PROCEDURE, parts.items[parts.count - 1], 0)
                             : (Objects){0};
        FOR_EACH (procedure, called)
            if (access_can_see(lineage->job, *procedure) && may_read_definition(lineage->job, *procedure))
                print_uses(lineage, *procedure, STATE_GET(ObjectState, catalog, (*procedure)->id, body), depth + 1);
        earlier = before;
        before = token.text.data;
        token = parts.count ? next : lexer_next(&lexer);
    }
}

void graph_print_dot(Job *job, const Object *task, Buffer *out) {
    Graph graph = graph_load(&job->catalog, task, false);
    Lineage lineage = {.job = job, .out = out};
    buffer_text(out, "digraph tasks {\n    rankdir=LR;\n");
    FOR_EACH (member, graph.tasks) {
        long long id = (lineage.task = member->object)->id;
        bool visible = access_can_see(job, member->object);
        drawing_node(visible ? member->object : &(Object){.id = id, .name = HIDDEN_TASK},
                     visible ? state_of(job, member) : "", "box", out);
        FOR_EACH (parent, member->parents)
            buffer_printf(out, "    n%lld -> n%lld;\n", (long long)graph.tasks.items[*parent].object->id, id);
        if (member - graph.tasks.items == graph.finalizer)
            buffer_printf(out, "    n%lld -> n%lld [style=dotted, label=finalize];\n",
                          (long long)graph.tasks.items[0].object->id, id);
        if (!visible || !may_read_definition(job, member->object)) continue;
        Condition condition = condition_read(job->arena, member->condition);
        Objects streams = task_streams(&job->catalog, member->object, &condition);
        FOR_EACH (stream, streams) print_edge(&lineage, *stream, false);
        print_uses(&lineage, member->object, member->body, 0);
    }
    buffer_text(out, "}\n");
    map_free(&lineage.drawn);
}
