"""The sidebar and the Add menu. They only draw: they read properties and name operators by id."""
