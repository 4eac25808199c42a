// Loads a task graph from the catalog, in the order in which it runs.
#include "pipeline/task/graph.h"

#include "base/clock.h"
#include "store/memo.h"

bool task_is_root(const Catalog *catalog, int64_t task) {
    return !link_targets(catalog, task, LINK_AFTER).count && !link_targets(catalog, task, LINK_FINALIZES).count;
}

// A survey says which root a task has, and a root's how many tasks are in its graph. It holds until a link of any task
// in the schema is changed, other than by adding a new leaf, and saves walking the graph for each task that is added.
typedef struct {
    int64_t epoch, root, size;
} Survey;

static Survey survey_read(const Catalog *catalog, int64_t object) {
    Memo memo = memo_open(catalog->db, object, MEMO_GRAPH);
    Survey survey = {0};
    Text text;
    if (!memo_get(&memo, text_of("survey"), catalog->arena, &text)) return survey;
    bool whole = text_to_int(text_take_word(&text), &survey.epoch) &&
                 text_to_int(text_take_word(&text), &survey.root) && text_to_int(text, &survey.size);
    return whole ? survey : (Survey){0};
}

static void survey_write(const Catalog *catalog, int64_t object, Survey survey) {
    Memo memo = memo_open(catalog->db, object, MEMO_GRAPH);
    memo_put(&memo, text_of("survey"),
             text_of(arena_printf(catalog->arena, "%lld %lld %lld", (long long)survey.epoch, (long long)survey.root,
                                  (long long)survey.size)));
}

static int64_t surveyed_root(const Catalog *catalog, int64_t task, int64_t schema) {
    Survey survey = survey_read(catalog, task);
    return survey.epoch == survey_read(catalog, schema).epoch ? survey.root : 0;
}

void graph_forget_surveys(const Catalog *catalog, const Object *task) {
    survey_write(catalog, task->parent, (Survey){.epoch = survey_read(catalog, task->parent).epoch + 1});
}

void graph_survey(const Catalog *catalog, const Graph *graph) {
    if (graph->roots != 1) return;
    const Object *root = graph->tasks.items[0].object;
    Survey survey = {survey_read(catalog, root->parent).epoch, root->id, graph->tasks.count};
    FOR_EACH (task, graph->tasks) survey_write(catalog, task->object->id, survey);
}

bool graph_admit_leaf(const Catalog *catalog, const Object *leaf) {
    IdList parents = link_targets(catalog, leaf->id, LINK_AFTER);
    int64_t root = parents.count ? surveyed_root(catalog, parents.items[0], leaf->parent) : 0;
    Survey survey = survey_read(catalog, root);
    if (!root || parents.count > RELATIVES_LIMIT || ++survey.size > GRAPH_LIMIT) return false;
    FOR_EACH (parent, parents)
        if (surveyed_root(catalog, *parent, leaf->parent) != root ||
            link_sources(catalog, *parent, LINK_AFTER).count > RELATIVES_LIMIT)
            return false;
    survey_write(catalog, root, survey);
    survey_write(catalog, leaf->id, survey);
    return true;
}

const Object *task_root(const Catalog *catalog, const Object *task) {
    for (int steps = 0; steps <= GRAPH_LIMIT; steps++) {
        int64_t known = steps < 2 ? surveyed_root(catalog, task->id, task->parent) : 0;
        const Object *root = known ? object_get(catalog, known) : NULL;
        if (root) return root;
        IdList above = link_targets(catalog, task->id, LINK_AFTER);
        if (!above.count) above = link_targets(catalog, task->id, LINK_FINALIZES);
        const Object *parent = above.count ? object_get(catalog, above.items[0]) : NULL;
        if (!parent) break;
        task = parent;
    }
    return task;
}

Overlap task_overlap(const Catalog *catalog, int64_t root) {
    Overlap policy = STATE_GET_ENUM(TaskState, catalog, root, OVERLAP_POLICY);
    if (policy) return policy;
    return STATE_GET(TaskState, catalog, root, ALLOW_OVERLAPPING_EXECUTION) ? CHILD_OVERLAP : NO_OVERLAP;
}

const char *task_uuid(Arena *arena, const Object *task) {
    uint64_t state = (uint64_t)task->id;
    return uuid_text(arena, random_next(&state), (uint64_t)task->id);
}

typedef struct {
    int64_t id;
    IdList parents, children;
    int waiting, place;
    bool finalizes;
} Member;
typedef LIST(Member *) Members;

static void meet(Arena *arena, Map *known, Members *members, IdList ids) {
    FOR_EACH (id, ids) {
        void **slot = map_slot(known, KEY_OF(*id));
        if (*slot) continue;
        Member *member = *slot = NEW(arena, Member);
        member->id = *id;
        PUSH(arena, *members, member);
    }
}

static void place_member(const Catalog *catalog, const Map *known, Graph *graph, Member *member) {
    Task task = {object_get(catalog, member->id),
                 STATE_GET(TaskState, catalog, member->id, body),
                 STATE_GET(TaskState, catalog, member->id, condition),
                 object_is_started(catalog, member->id),
                 {0},
                 {0}};
    member->place = graph->tasks.count;
    FOR_EACH (id, member->parents) {
        int parent = ((Member *)map_get(known, KEY_OF(*id)))->place;
        PUSH(catalog->arena, task.parents, parent);
        PUSH(catalog->arena, graph->tasks.items[parent].children, member->place);
    }
    if (!task.object) task.object = NEW(catalog->arena, Object); // the connection has failed
    PUSH(catalog->arena, graph->tasks, task);
}

Graph graph_load(const Catalog *catalog, const Object *task, bool alone) {
    Arena *arena = catalog->arena;
    SCOPED_MAP(known);
    Members members = {0}, ready = {0};
    int64_t first = task->id;
    meet(arena, &known, &members, (IdList){&first, 1, 1});
    for (int i = 0; i < members.count; i++) {
        Member *member = members.items[i];
        if (!alone) {
            IdList finalized = link_targets(catalog, member->id, LINK_FINALIZES);
            member->finalizes = finalized.count;
            meet(arena, &known, &members, member->parents = link_targets(catalog, member->id, LINK_AFTER));
            meet(arena, &known, &members, member->children = link_sources(catalog, member->id, LINK_AFTER));
            meet(arena, &known, &members, finalized);
            if (!member->parents.count)
                meet(arena, &known, &members, link_sources(catalog, member->id, LINK_FINALIZES));
        }
        member->waiting = member->parents.count;
        if (!member->waiting && !member->finalizes) PUSH(arena, ready, member);
    }
    Graph graph = {.finalizer = -1, .roots = ready.count};
    for (int i = 0; i < ready.count; i++) {
        place_member(catalog, &known, &graph, ready.items[i]);
        FOR_EACH (id, ready.items[i]->children) {
            Member *child = map_get(&known, KEY_OF(*id));
            if (child && !--child->waiting) PUSH(arena, ready, child);
        }
    }
    FOR_EACH (member, members) {
        if (!(*member)->finalizes || (*member)->waiting) continue;
        graph.finalizer = graph.tasks.count;
        place_member(catalog, &known, &graph, *member);
    }
    graph.cyclic = graph.tasks.count < members.count;
    return graph;
}

typedef struct {
    Arena *arena;
    Condition condition;
} ConditionWalk;

static bool note_call(const Node *node, void *context) {
    ConditionWalk *walk = context;
    if (node->kind != NODE_CALL) return true;
    walk->condition.branches |= word_in("SYSTEM$PREDECESSORS_STATE SYSTEM$TASK_COMPLETION_STATE", node->word);
    if (!same(node->word, "SYSTEM$STREAM_HAS_DATA") || node->args.count != 1) return true;
    const Node *argument = node->args.items[0];
    Name name;
    if (argument->kind != NODE_LITERAL || argument->type.kind != TYPE_VARCHAR)
        walk->condition.computes_name = true;
    else if (parse_only_name(walk->arena, argument->value.text, &name, &(Error){0}))
        PUSH(walk->arena, walk->condition.streams, name);
    return true;
}

Condition condition_read(Arena *arena, const char *text) {
    ConditionWalk walk = {.arena = arena};
    const Node *node = text ? parse_only_expression(arena, text, &(Error){0}) : NULL;
    if (!node) return walk.condition;
    node_walk(node, note_call, &walk);
    walk.condition.is_one_stream = node->kind == NODE_CALL && same(node->word, "SYSTEM$STREAM_HAS_DATA");
    return walk.condition;
}

static const Object *find_stream(const Catalog *catalog, const Object *task, Name name) {
    static const ObjectKind levels[] = {KIND_STREAM, KIND_SCHEMA, KIND_DATABASE};
    if (name.parts.count > COUNT_OF(levels)) return NULL;
    const Object *found = object_ancestor(catalog, task, KINDS[levels[name.parts.count - 1]]->parent);
    for (int i = 0; found && i < name.parts.count; i++)
        found = object_find(catalog, found->id, levels[name.parts.count - 1 - i], name.parts.items[i], 0);
    return found && found->kind == KIND_STREAM ? found : NULL;
}

Objects task_streams(const Catalog *catalog, const Object *task, const Condition *condition) {
    Objects streams = {0};
    FOR_EACH (name, condition->streams) {
        const Object *stream = find_stream(catalog, task, *name);
        if (stream) PUSH(catalog->arena, streams, object_get(catalog, stream->id));
    }
    return streams;
}
