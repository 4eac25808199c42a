// CREATE, ALTER and DROP of tasks, and the rules of a graph.
#include "pipeline/task/define.h"

#include "base/syntax/lexer.h"
#include "base/value/json.h"
#include "pipeline/schedule/schedule.h"
#include "pipeline/task/graph.h"
#include "session/object.h"
#include "session/option.h"
#include "session/owner.h"
#include "store/run_history.h"

static bool require_suspended(Job *job, const Object *task, Position at) {
    const Object *root = task_root(&job->catalog, task);
    return !object_is_started(&job->catalog, root->id) ||
           JOB_FAIL(job, at, "the root task %s is started: suspend it before changing its graph",
                    name_text(job->arena, root->name));
}

// The version counts the definitions that have run, so changes between two runs count once.
static void bump_version(Job *job, const Object *task) {
    int64_t root = task_root(&job->catalog, task)->id;
    int64_t last = runs_find(&job->catalog, (RunSearch){GRAPH_RUN, .object = root}).graph.version;
    STATE_SET(TaskState, &job->catalog, root, graph_version, last + 1);
}

static bool check_condition_part(const Node *node, void *job) {
    static const char functions[] = "SYSTEM$STREAM_HAS_DATA SYSTEM$GET_PREDECESSOR_RETURN_VALUE "
                                    "SYSTEM$PREDECESSORS_STATE SYSTEM$TASK_COMPLETION_STATE";
    if (node->kind == NODE_LITERAL || node->kind == NODE_CAST ||
        (node->kind == NODE_CALL && (!node->name.parts.count || word_in(functions, node->word))))
        return true;
    return JOB_FAIL((Job *)job, NOWHERE, "a task's WHEN takes only AND, OR, NOT, casts and comparisons over %s",
                    functions);
}

static bool check_sizes(Job *job, const Object *task, Position at) {
    const Catalog *catalog = &job->catalog;
    const char *initial = STATE_GET(TaskState, catalog, task->id, USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE);
    int least = size_index(STATE_OPTION(TaskState, catalog, task, SERVERLESS_TASK_MIN_STATEMENT_SIZE)),
        most = size_index(STATE_OPTION(TaskState, catalog, task, SERVERLESS_TASK_MAX_STATEMENT_SIZE));
    if (STATE_GET(TaskState, catalog, task->id, WAREHOUSE) && initial)
        return JOB_FAIL(
            job, at,
            "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE is for serverless tasks, and cannot be set with a WAREHOUSE");
    return (least <= most && (!initial || (size_index(initial) >= least && size_index(initial) <= most))) ||
           JOB_FAIL(job, at,
                    "the sizes must be in order: SERVERLESS_TASK_MIN_STATEMENT_SIZE (minimum), the initial size, "
                    "SERVERLESS_TASK_MAX_STATEMENT_SIZE (maximum)");
}

static bool check_options(Job *job, const Object *task, Options given, Position at) {
    static const char *const root_only[] = {"SCHEDULE", "CONFIG", "OVERLAP_POLICY", "TASK_AUTO_RETRY_ATTEMPTS"};
    const Catalog *catalog = &job->catalog;
    const char *text;
    Schedule schedule;
    int64_t target;
    Text json;
    for (int i = 0; i < COUNT_OF(root_only) && !task_is_root(catalog, task->id); i++)
        if (property_get(catalog, task->id, root_only[i]))
            return JOB_FAIL(job, at, "only a root task can have a %s, not one with AFTER or a finalizer", root_only[i]);
    const Option *written = option_find(given, "SCHEDULE");
    if ((text = STATE_GET(TaskState, catalog, task->id, SCHEDULE)) &&
        !schedule_parse(&job->firn->zones, text, &schedule, job->error))
        return error_locate(job->error, written ? written->at : at);
    if ((text = STATE_GET(TaskState, catalog, task->id, TARGET_COMPLETION_INTERVAL)) &&
        (!duration_parse(text_of(text), &target) || target < SECOND || target > DAY))
        return JOB_FAIL(job, at,
                        "TARGET_COMPLETION_INTERVAL must be 'N SECONDS, MINUTES or HOURS', up to 24 hours, not '%s'",
                        EXCERPT(text_of(text)));
    if ((text = STATE_GET(TaskState, catalog, task->id, CONFIG)) &&
        (!json_parse(job->arena, text_of(text), &json, job->error) || json_kind(json) != JSON_OBJECT))
        return JOB_FAIL(job, at, "CONFIG must be a JSON object");
    const char *integrations[] = {STATE_GET(TaskState, catalog, task->id, ERROR_INTEGRATION),
                                  STATE_GET(TaskState, catalog, task->id, SUCCESS_INTEGRATION)};
    for (int i = 0; i < COUNT_OF(integrations); i++) {
        if (!(text = integrations[i])) continue;
        const Object *integration = resolve(job, KIND_INTEGRATION, (Name){{&text, 1, 1}, at});
        TRY(integration && access_require(job, integration, "USAGE", at));
    }
    const Node *condition = (text = STATE_GET(TaskState, catalog, task->id, condition))
                                ? parse_only_expression(job->arena, text, job->error)
                                : NULL;
    return (!condition || node_walk(condition, check_condition_part, job) || error_locate(job->error, at)) &&
           check_sizes(job, task, at);
}

static bool check_graph(Job *job, const Object *task, bool is_new, Position at) {
    const Catalog *catalog = &job->catalog;
    if (link_targets(catalog, task->id, LINK_FINALIZES).count &&
        (link_targets(catalog, task->id, LINK_AFTER).count || link_sources(catalog, task->id, LINK_AFTER).count))
        return JOB_FAIL(job, at, "a finalizer cannot have predecessors or children");
    if (is_new && graph_admit_leaf(catalog, task)) return true;
    Graph graph = graph_load(catalog, task, false);
    if (!is_new || graph.roots > 1) graph_forget_surveys(catalog, task);
    if (is_new && !graph.cyclic) graph_survey(catalog, &graph);
    if (graph.cyclic) return JOB_FAIL(job, at, "that would make a cycle in the task graph");
    if (graph.tasks.count > GRAPH_LIMIT)
        return JOB_FAIL(job, at, "a task graph can have at most %d tasks", GRAPH_LIMIT);
    int scheduled = 0;
    FOR_EACH (member, graph.tasks) {
        if (MAX(member->parents.count, member->children.count) > RELATIVES_LIMIT)
            return JOB_FAIL(job, at, "task %s would have more than the limit of %d %s", member->object->name,
                            RELATIVES_LIMIT, member->parents.count > RELATIVES_LIMIT ? "predecessors" : "children");
        scheduled += !member->parents.count && STATE_GET(TaskState, catalog, member->object->id, SCHEDULE);
    }
    // A graph that is still being linked up has several loose ends for a while, but never two schedules.
    return scheduled < 2 || JOB_FAIL(job, at, "a task graph can have only one root");
}

static bool check_relative(Job *job, const Object *task, const Object *relative, Position at) {
    TRY(require_suspended(job, relative, at));
    if (relative->parent != task->parent) return JOB_FAIL(job, at, "all the tasks of a graph must be in one schema");
    return relative->owner == task->owner || JOB_FAIL(job, at, "all the tasks of a graph must have one owner");
}

// A relative's name without a qualifier is looked for beside the task.
static const Object *find_relative(Job *job, const Object *task, Name name) {
    Authority current = job->current, home = authority_of_owner(job, task);
    job->current.database = home.database;
    job->current.schema = home.schema;
    const Object *relative = resolve(job, KIND_TASK, name);
    job->current = current;
    return relative && check_relative(job, task, relative, name.at) ? relative : NULL;
}

static bool add_predecessor(Job *job, const Object *task, const Object *parent, Position at) {
    if (link_targets(&job->catalog, parent->id, LINK_FINALIZES).count)
        return JOB_FAIL(job, at, "%s is a finalizer, which cannot have children", parent->name);
    if (link_sources(&job->catalog, task->id, LINK_FINALIZES).count)
        return JOB_FAIL(job, at, "%s has a finalizer, and so must stay a root", task->name);
    link_add(&job->catalog, task->id, LINK_AFTER, parent->id);
    return true;
}

static bool add_predecessors(Job *job, const Object *task, Names names) {
    FOR_EACH (name, names) {
        const Object *parent = find_relative(job, task, *name);
        TRY(parent && add_predecessor(job, task, parent, name->at));
    }
    return true;
}

// A graph has one owner, so as in Snowflake only a clone that the same role makes joins it.
static bool inherit_predecessors(Job *job, const Object *task, const Object *source, Position at) {
    if (task->owner != source->owner) return true;
    IdList parents = link_targets(&job->catalog, source->id, LINK_AFTER);
    FOR_EACH (id, parents) {
        const Object *parent = object_get(&job->catalog, *id);
        TRY(parent && check_relative(job, task, parent, at) && add_predecessor(job, task, parent, at));
    }
    return true;
}

// FINALIZE is kept as a link, not as an option.
static bool set_finalized(Job *job, const Object *task, const Option *option) {
    const Catalog *catalog = &job->catalog;
    Name name;
    if (!option) return true;
    STATE_CLEAR(TaskState, catalog, task->id, FINALIZE);
    link_clear(catalog, task->id, LINK_FINALIZES);
    graph_forget_surveys(catalog, task);
    if (!option->text) {
        object_suspend(catalog, task->id, job->now, SUSPENDED_AS_FORMER_FINALIZER);
        return true;
    }
    TRY(parse_only_name(job->arena, text_of(option->text), &name, job->error));
    name.at = option->at;
    const Object *root = find_relative(job, task, name);
    TRY(root);
    if (root->id == task->id || !task_is_root(catalog, root->id))
        return JOB_FAIL(job, name.at, "a finalizer must name another task that is a root");
    if (link_sources(catalog, root->id, LINK_FINALIZES).count)
        return JOB_FAIL(job, name.at, "the root task %s already has a finalizer", root->name);
    link_add(catalog, task->id, LINK_FINALIZES, root->id);
    return true;
}

static bool finish_change(Job *job, const Object *task, Options given, Position at, bool relinked, bool is_new) {
    const Option *finalize = option_find(given, "FINALIZE");
    TRY(set_finalized(job, task, finalize) && (!(relinked || finalize) || check_graph(job, task, is_new, at)) &&
        check_options(job, task, given, at));
    bump_version(job, task);
    object_touch(&job->catalog, task->id);
    return true;
}

bool task_define(Execution *execution, const Creation *made) {
    const Object *task = made->object, *source = made->source;
    bool existed = made->existed;
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Catalog *catalog = &job->catalog;
    TRY(!source || object_require_owner(job, source, s->at));
    bool had_parents = link_targets(catalog, task->id, LINK_AFTER).count;
    bool was_root = task_is_root(catalog, task->id);
    if (existed) {
        TRY(require_suspended(job, task, s->at));
        bump_version(job, task);
        link_clear(catalog, task->id, LINK_AFTER);
        link_clear(catalog, task->id, LINK_FINALIZES);
        graph_forget_surveys(catalog, task);
    }
    TRY(source ? inherit_predecessors(job, task, source, s->at) : add_predecessors(job, task, s->names));
    STATE_SET(TaskState, catalog, task->id, body, source ? STATE_GET(TaskState, catalog, source->id, body) : s->body);
    STATE_SET(TaskState, catalog, task->id, condition,
              source ? STATE_GET(TaskState, catalog, source->id, condition) : s->condition);
    TRY(finish_change(job, task, s->options, s->at, !task_is_root(catalog, task->id), !existed));
    if (!was_root && task_is_root(catalog, task->id))
        object_suspend(catalog, task->id, job->now,
                       had_parents ? SUSPENDED_AS_FORMER_CHILD : SUSPENDED_AS_FORMER_FINALIZER);
    bool lacks_target = s->condition && task_is_root(catalog, task->id) && !option_find(s->options, "SCHEDULE") &&
                        !option_find(s->options, "WAREHOUSE") && !option_find(s->options, "TARGET_COMPLETION_INTERVAL");
    return !lacks_target || give_status(execution,
                                        "Task %s successfully created. Warning: Snowflake refuses a serverless "
                                        "triggered task without TARGET_COMPLETION_INTERVAL.",
                                        task->name);
}

static void unlink_from(Job *job, int64_t task, LinkKind kind, int64_t target) {
    link_remove(&job->catalog, task, kind, target);
    if (task_is_root(&job->catalog, task))
        object_suspend(&job->catalog, task, job->now,
                       kind == LINK_AFTER ? SUSPENDED_AS_FORMER_CHILD : SUSPENDED_AS_FORMER_FINALIZER);
}

// A relative that the role could not see has not been cloned, and the copy must not join the original's graph.
static void leave_other_schemas(Job *job, const Object *copy, LinkKind kind) {
    IdList targets = link_targets(&job->catalog, copy->id, kind);
    FOR_EACH (id, targets) {
        const Object *target = object_get(&job->catalog, *id);
        if (target && target->parent != copy->parent) link_remove(&job->catalog, copy->id, kind, *id);
    }
}

void task_cloned(Job *job, const Object *copy) {
    const Catalog *catalog = &job->catalog;
    leave_other_schemas(job, copy, LINK_AFTER);
    leave_other_schemas(job, copy, LINK_FINALIZES);
    object_clear_start(catalog, copy->id);
    STATE_CLEAR(TaskState, catalog, copy->id, committed);
    STATE_CLEAR(TaskState, catalog, copy->id, graph_version);
}

bool task_prepare_drop(Job *job, const Object *task, Position at) {
    IdList children = link_sources(&job->catalog, task->id, LINK_AFTER),
           finalizers = link_sources(&job->catalog, task->id, LINK_FINALIZES);
    if (children.count || finalizers.count || !task_is_root(&job->catalog, task->id))
        TRY(require_suspended(job, task, at));
    bump_version(job, task);
    graph_forget_surveys(&job->catalog, task);
    FOR_EACH (child, children) unlink_from(job, *child, LINK_AFTER, task->id);
    FOR_EACH (finalizer, finalizers) unlink_from(job, *finalizer, LINK_FINALIZES, task->id);
    return true;
}

// A commit wakes a triggered task only if it is known beforehand which streams the task waits for.
static bool check_trigger(Job *job, int64_t task) {
    const Catalog *catalog = &job->catalog;
    if (!task_is_root(catalog, task) || STATE_HAS(TaskState, catalog, task, SCHEDULE)) return true;
    if (!condition_read(job->arena, STATE_GET(TaskState, catalog, task, condition)).computes_name) return true;
    return JOB_FAIL(job, NOWHERE, "task %s has no SCHEDULE, so its WHEN must name each stream with a string literal",
                    object_name_of(catalog, task));
}

static bool mark_resumed(Job *job, int64_t task) {
    if (object_is_started(&job->catalog, task)) return true;
    TRY(check_trigger(job, task));
    STATE_SET(StartState, &job->catalog, task, resumed, job->now);
    STATE_SET(TaskState, &job->catalog, task, committed, job->now);
    STATE_CLEAR(StartState, &job->catalog, task, failures);
    object_touch(&job->catalog, task);
    return true;
}

static bool check_one_root(Job *job, const Graph *graph) {
    return graph->roots == 1 ||
           JOB_FAIL(job, NOWHERE, "the task graph has %d roots, and can have only one", graph->roots);
}

bool task_resume(Job *job, const Object *task) {
    TRY(access_require(job, task, "OPERATE", NOWHERE));
    if (object_is_started(&job->catalog, task->id)) return true;
    if (task_is_root(&job->catalog, task->id)) {
        Graph graph = graph_load(&job->catalog, task, false);
        TRY(check_one_root(job, &graph));
    }
    return mark_resumed(job, task->id);
}

bool task_resume_all(Job *job, const Object *task) {
    Graph graph = graph_load(&job->catalog, task, false);
    bool *beneath = NEW_ARRAY(job->arena, bool, graph.tasks.count);
    TRY(check_one_root(job, &graph));
    for (int i = 0; i < graph.tasks.count; i++) {
        const Task *member = &graph.tasks.items[i];
        beneath[i] = member->object->id == task->id || (i == graph.finalizer && beneath[0]);
        FOR_EACH (parent, member->parents) beneath[i] |= beneath[*parent];
        if (!beneath[i]) continue;
        TRY(access_require(job, member->object, "OPERATE", NOWHERE));
        TRY(mark_resumed(job, member->object->id));
    }
    return true;
}

bool task_alter(Execution *execution, Object *task) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    const Catalog *catalog = &job->catalog;
    if (s->alter == ALTER_RESUME) return task_resume(job, task);
    if (s->alter == ALTER_SUSPEND) {
        TRY(access_require(job, task, "OPERATE", s->at));
        object_suspend(catalog, task->id, job->now, SUSPENDED_BY_USER);
        return true;
    }
    bool comment_only = s->alter == ALTER_SET && s->options.count == 1 && option_find(s->options, "COMMENT");
    TRY(object_require_owner(job, task, s->at) && (comment_only || require_suspended(job, task, s->at)));
    switch (s->alter) {
    case ALTER_SET: TRY(options_store(job, task, s->options)); break;
    case ALTER_BODY: STATE_SET(TaskState, catalog, task->id, body, s->body); break;
    case ALTER_CONDITION: STATE_SET(TaskState, catalog, task->id, condition, s->condition); break;
    case ALTER_ADD_AFTER: TRY(add_predecessors(job, task, s->names)); break;
    case ALTER_REMOVE_AFTER:
        bump_version(job, task);
        FOR_EACH (name, s->names) {
            const Object *parent = find_relative(job, task, *name);
            TRY(parent);
            if (!ids_contain(link_targets(catalog, task->id, LINK_AFTER), parent->id))
                return JOB_FAIL(job, name->at, "%s is not a predecessor of %s", parent->name, task->name);
            unlink_from(job, task->id, LINK_AFTER, parent->id);
            graph_forget_surveys(catalog, task);
        }
        break;
    default: return JOB_FAIL(job, s->at, "that form of ALTER TASK is not supported");
    }
    return finish_change(job, task, s->options, s->at, s->alter == ALTER_ADD_AFTER, false);
}
