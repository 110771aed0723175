A worker that was asked for an entity read the variables of a refused machine, which have no cells.
@file model.toml
components.body.mass = "f64"
components.bag = {}
spawn = [{ components = ["body"], count = 20 }]
@start
--workers=2
@step 1
@misload a.throng
machine mood for body
  state calm
    on tick body.lost = 1 end
  end
end
@input attach {"with": ["body"], "component": "bag"}
@step 1
