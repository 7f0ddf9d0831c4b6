import { ChevronDown } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { Button } from "../controls/Button";
import { Properties } from "./SchemaField";
import type { Property } from "./schema";

type Props = ComponentProps<typeof Properties> & { isRare?(property: Property): boolean };

export const isAdvanced = ({ schema }: Property) => Boolean(schema["x-advanced"]);

/** Properties of which those that few people need are out of sight until they are set or asked for. */
export function FoldingProperties({ isRare = isAdvanced, properties, ...form }: Props) {
  const [everything, setEverything] = useState(false);
  const shown = properties.filter(
    (one) => everything || !isRare(one) || form.value[one.name] !== undefined,
  );
  return (
    <div className="stack">
      <Properties {...form} properties={shown} />
      {shown.length < properties.length && (
        <div>
          <Button look="quiet" icon={ChevronDown} onClick={() => setEverything(true)}>
            More settings
          </Button>
        </div>
      )}
    </div>
  );
}
