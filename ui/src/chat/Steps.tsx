import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ChatItem } from "../bindings";
import { asList, asObject, asText, parseJson } from "../json/json";

const MARKS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };

/** The list that a finished call to `tool` was given under `field`. */
function listIn({ act }: ChatItem, tool: string, field: string) {
  const isIt = act.type === "call" && act.tool === tool && act.status === "done";
  return isIt ? asList(asObject(parseJson(act.arguments))[field]) : [];
}

export const todosIn = (item: ChatItem) => listIn(item, "write_todos", "todos").map(asObject);

/** The steps of a plan, which would otherwise be JSON inside a fold. */
export function Plan({ item }: { item: ChatItem }) {
  const steps = listIn(item, "plan", "steps").flatMap((step) => asText(step) ?? []);
  if (steps.length === 0) return null;
  return (
    <ol className="chat-steps" aria-label="Plan">
      {[...steps.entries()].map(([place, step]) => (
        <li key={place}>
          <span className="figure">{place + 1}</span> {step}
        </li>
      ))}
    </ol>
  );
}

export function Todos({ item }: { item: ChatItem }) {
  return (
    <ul className="chat-steps" aria-label="To-do list">
      {[...todosIn(item).entries()].map(([place, todo]) => {
        const status =
          todo.status === "completed" || todo.status === "in_progress" ? todo.status : "pending";
        const Mark = MARKS[status];
        return (
          <li key={place}>
            <Mark className="toned" data-tone={status} role="img" aria-label={status} />
            {asText(todo.content)}
          </li>
        );
      })}
    </ul>
  );
}
